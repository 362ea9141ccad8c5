package whetstone.internal.sampling.select;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import whetstone.internal.core.Json;
import whetstone.internal.core.Origin;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Settings;

class KeepAmountTest {
  private static Selector selection(String method, Map<String, Object> options) {
    return Settings.flags(options).bind(Selector.METHODS.records().get(method));
  }

  private static Selector.Candidate candidate(int id, Double... rewards) {
    return new Selector.Candidate(
        new Problem(
            "" + id,
            new Origin(0, 1),
            "",
            "",
            List.of(),
            null,
            "math",
            "1",
            null,
            "{}",
            null,
            null),
        List.of(rewards));
  }

  @Test
  void aShareIsOfAllTheProblemsAndNeverNone() {
    Selector fifth = selection("lim", Map.of("share", 0.2));
    assertThat(fifth.cut("", 8523, 8000).to()).isEqualTo(1705);
    assertThat(fifth.cut("", 2, 2).to()).isEqualTo(1);
  }

  @Test
  void aCountLiftsLimsThresholdUnlessOneIsGiven() {
    Selector.Candidate solved = candidate(0, 1.0, 1.0);
    double[] statistics = {2, 1, 1};
    assertThat(selection("lim", Map.of("count", 5)).score(solved, statistics).rejection()).isNull();
    assertThat(
            selection("lim", Map.of("count", 5, "threshold", 0.1))
                .score(solved, statistics)
                .rejection())
        .isEqualTo("low_score");
  }

  /** Stored steps are found again by these settings. */
  @Test
  void limWithoutAnAmountKeepsItsKey() {
    assertThat(Json.tree(selection("lim", Map.of()))).hasToString("{\"threshold\":0.6}");
  }

  @Test
  void varianceIsThePopulationDeviation() {
    Selector variance = selection("variance", Map.of("count", 1));
    assertThat(variance.score(candidate(0, 0.0, 1.0), new double[0]).value()).isEqualTo(0.5);
    assertThat(variance.score(candidate(0), new double[0]).rejection())
        .isEqualTo("incomplete_history");
  }

  @Test
  void twoSeedsDrawIndependently() {
    Selector one = selection("random", Map.of("count", 1, "seed", 1));
    Selector other = selection("random", Map.of("count", 1, "seed", 2));
    assertThat(
            IntStream.range(0, 4000)
                .mapToObj(KeepAmountTest::candidate)
                .filter(row -> one.score(row, new double[0]).value() > 0.5)
                .filter(row -> other.score(row, new double[0]).value() > 0.5)
                .count())
        .isBetween(900L, 1100L);
  }
}
