package whetstone.internal.jobs.compare;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ImmutableMap;
import com.typesafe.config.ConfigFactory;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.Document;
import whetstone.internal.core.Json;
import whetstone.internal.core.Settings;
import whetstone.internal.storage.fs.Location;

class ComparisonResultsTest {
  @TempDir Path folder;

  /** A straight rise over 1,000 tokens. */
  private static RunResult result(double start, double rise) {
    return new RunResult(
        1,
        new AccuracyCurve(new TreeMap<>(Map.of(0L, start, 1000L, start + rise))),
        0,
        Map.of("weak", start, "strong", 0.99),
        List.of());
  }

  /** Five seeds that start 10 points apart. */
  private static List<RunResult> results(double... rises) {
    return IntStream.range(0, 5)
        .mapToObj(seed -> result(0.1 * seed, rises[seed % rises.length]))
        .toList();
  }

  @Test
  void pairingShowsAGainThatTheSeedsWouldHide() {
    BaselineComparison comparison = new BaselineComparison("better", results(0.25), results(0.2));
    assertThat(comparison.accuracy.high() - comparison.accuracy.low()).isGreaterThan(0.2);
    assertThat(comparison.gain.low()).isCloseTo(0.05, within(1e-9));
    assertThat(comparison.cost).isEqualTo(new BootstrapInterval(0.8, 0.8, 0.8));
    assertThat(comparison.worstDomain.value()).isCloseTo(0.2, within(1e-9));
  }

  @Test
  void aSeedThatNeverReachesTheBaselineStillCounts() {
    ComparisonResults report =
        new ComparisonResults(
            ImmutableMap.of(
                "base",
                results(0.2),
                "uneven",
                results(0.4, 0.4, 0.4, 0, 0),
                "worse",
                results(0.1)));
    JsonNode uneven = report.json().at("/recipes/1");
    assertThat(uneven.get("reached").asInt()).isEqualTo(3);
    assertThat(uneven.findValuesAsText("tokens_to_reach"))
        .containsExactly("500", "500", "500", "null", "null");
    assertThat(report.table())
        .containsPattern("uneven .* 83% \\(\\d+%, never\\) +3 of 5")
        .containsPattern("worse .* never +0 of 5");
  }

  @Test
  void theIntervalOfAMeanIsTwoStandardErrorsEachWay() {
    Random random = new Random(1);
    BootstrapInterval interval =
        BootstrapInterval.ofMean(
            IntStream.range(0, 400).boxed().toList(), seed -> random.nextGaussian());
    assertThat(interval.high() - interval.low()).isCloseTo(2 * 1.96 / 20, within(0.015));
  }

  @Test
  void oneSeedHasNoIntervalAndABaselineThatLearnsNothingIsCalledOut() {
    ComparisonResults report = new ComparisonResults(Map.of("flat", List.of(result(0, 0))));
    report.write(Location.of(folder.toString()));
    assertThat(report.json().at("/recipes/0/accuracy/low").isNull()).isTrue();
    assertThat(report.table()).contains("Fewer than 5 seeds", "flat ends no higher");
    assertThat(folder.resolve("compare.svg")).content().doesNotContain("NaN", "Infinity");
  }

  @Test
  void namesStayText() throws Exception {
    String name = "<script>50%s & 'é\"";
    new ComparisonResults(Map.of(name, results(0.2))).write(Location.of(folder.toString()));
    Document plot =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(folder.resolve("compare.svg").toFile());
    assertThat(plot.getElementsByTagName("script").getLength()).isZero();
    assertThat(plot.getDocumentElement().getTextContent()).contains(name);
    assertThat(folder.resolve("compare.txt")).content().contains(name);
  }

  @Test
  void measuringCostsTokensAndGainsNothing() throws Exception {
    Location run = Location.of(folder.toString());
    run.resolve("stages/one/probe/metrics.jsonl").write("{\"tokens\": 30}\n");
    run.resolve("stages/one/metrics.jsonl")
        .write("{\"tokens\": 5}\n{\"tokens\": 5, \"held_out\": {\"pass_at_1\": 0.3}}\n");
    run.resolve("stages/two/probe/metrics.jsonl").write("{\"tokens\": 999}\n");
    run.resolve("stages/two/metrics.jsonl").write("{\"tokens\": 20}\n");
    RunResult result =
        RunResult.read(
            1,
            new Settings(
                ConfigFactory.parseString("stages = [{name = one, probe.epochs = 1}, {name = two}]")
                    .root()),
            run,
            Json.parse(
                """
                {"funnel": [{"folder": "stages/two/estimate", "tokens": 100}],
                 "eval": {"before": 0.1, "after": 0.5}}"""));
    assertThat(result.curve().points())
        .isEqualTo(Map.of(0L, 0.1, 30L, 0.1, 40L, 0.3, 140L, 0.3, 160L, 0.5));
    assertThat(result.measuringTokens()).isEqualTo(130);
    assertThat(result.warnings()).singleElement().asString().contains("two", "eval-every");
  }
}
