package whetstone.internal.report.html;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import whetstone.internal.core.ChatMessage;
import whetstone.internal.core.Drop;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Json;
import whetstone.internal.core.Origin;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;
import whetstone.internal.core.Settings;
import whetstone.internal.report.explain.DropExplanation;
import whetstone.internal.report.run.RunFolder;
import whetstone.internal.sampling.stats.Posterior;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.ShardWriter;
import whetstone.internal.storage.dataset.StepSpec;
import whetstone.internal.storage.dataset.WriteTaskResult;
import whetstone.internal.storage.fs.Location;

/** Reports on made-up folders, which no Spark had to write. */
class ReportDataTest {
  private static final String ESCAPED = "<\u0001".repeat(500);

  @TempDir Path temporary;

  private Location folder(String name) {
    return Location.of(temporary.resolve(name).toString());
  }

  private Dataset dataset(String name, String step, int shards, List<Row> rows, ObjectNode findings)
      throws IOException {
    StepSpec made = new StepSpec(step, 1, Json.object().put("name", name));
    Dataset.begin(folder(name), made);
    List<WriteTaskResult> parts = new ArrayList<>();
    for (List<Row> shard : Lists.partition(rows, rows.size() / shards)) {
      parts.add(new ShardWriter(folder(name), parts.size(), 0).write(shard.iterator()));
    }
    return Dataset.commit(folder(name), made, parts, findings);
  }

  private static Problem problem(int number, String source, String text) {
    return new Problem(
        Hashes.hex(number),
        new Origin(0, number + 1),
        source,
        source,
        List.of(ChatMessage.user(text)),
        null,
        "math",
        text,
        null,
        "{}",
        null,
        null);
  }

  private static List<Row> rows(int count, IntFunction<Row> row) {
    return IntStream.range(0, count).mapToObj(row).toList();
  }

  @Test
  void examplesComeFromAllOverAndAreTheSameOnAnyPartitioning() throws IOException {
    List<Row> rows = rows(900, n -> new Row(problem(n, "s", "p" + n), new Drop("proof", "{}")));
    List<JsonNode> examples = new ArrayList<>();
    for (int shards : List.of(1, 3)) {
      examples.add(
          new DropSummary(
                  "x",
                  dataset("d" + shards, "ingest", shards, rows, Json.object()),
                  null,
                  List.of())
              .json(SizeBudget.FULL)
              .get("examples"));
    }
    assertThat(examples.get(0)).hasSize(3).isEqualTo(examples.get(1));
    assertThat(examples.get(0)).anyMatch(example -> example.get("position").asInt() > 300);
  }

  @Test
  void sourcesPastThoseToldApartAreStillCounted() {
    SourceCounts ingest = new SourceCounts();
    IntStream.range(0, 30_000).forEach(n -> ingest.read(n % 2 == 0 ? "large" : "small " + n));
    SourceCounts next = ingest.forNextStep();
    Stream.of("large", "large", "small 29999").forEach(source -> next.dropped(source, "leak"));
    ArrayNode shown = next.json(SizeBudget.FULL);
    assertThat(shown).hasSize(41);
    assertThat(shown.get(0))
        .hasToString("{\"read\":15000,\"kept\":14998,\"reasons\":{\"leak\":2},\"name\":\"large\"}");
    assertThat(shown.get(40))
        .hasToString("{\"read\":14961,\"kept\":14960,\"reasons\":{\"leak\":1}}");
  }

  @Test
  void theEndBarsHoldOnlyProblemsNeverOrAlwaysSolved() throws IOException {
    int[] passes = {0, 1, 32, 63, 64};
    List<Row> rows =
        rows(
            6,
            n ->
                Row.kept(
                    problem(n, "s", "p")
                        .withEstimate(
                            (n < 5 ? new Posterior(passes[n], 64) : new Posterior(0, 0))
                                .estimate("policy", 0, 0))));
    JsonNode all =
        new PassRateSummary("x", dataset("d", "sample", 1, rows, Json.object()), List.of())
            .json(SizeBudget.FULL)
            .get("all");
    assertThat(all.get("kept")).hasToString("[1,1,0,0,0,0,0,0,1,0,0,0,0,0,0,1,1]");
    assertThat(all.get("unmeasured").asInt()).isOne();
    assertThat(all.get("mean").asDouble()).isEqualTo(0.5);
  }

  @Test
  void aLongLogBecomesMeansAndSmallDomainsOneCurve() {
    StringBuilder log = new StringBuilder("{\"step\":0,\"held_out\":{\"pass_at_1\":0.25}}\n");
    for (int step = 1; step <= 20_000; step++) {
      log.append(
          "{\"step\":%d,\"pass_rate\":%d,\"kl\":null,\"loss\":NaN,\"domain_weights\":{\"a\":0.75,\"d%d\":0.25}}\n"
              .formatted(step, step % 2, step % 100));
    }
    folder("stage/metrics.jsonl").write(log.toString());
    TrainingCurves curves = new TrainingCurves(Map.of("stage", folder("stage")), Map.of());
    JsonNode lines = curves.json(SizeBudget.FULL).at("/stages/0/curves");
    assertThat(lines.get("pass_rate"))
        .hasSize(200)
        .allMatch(point -> point.get(2).asDouble() == 0.5);
    assertThat(lines.get("held_out")).hasToString("[[0,0,0.25]]");
    assertThat(lines.has("kl") || lines.has("loss")).isFalse();
    assertThat(lines.at("/domain_0/199")).hasToString("[19901,20000,0.75]");
    assertThat(lines.at("/domain_7/199/2").asDouble()).isCloseTo(0.25 * 0.94, within(1e-9));
    assertThat(curves.json(new SizeBudget(8)).at("/stages/0/curves/pass_rate")).hasSize(25);
  }

  @Test
  void noPointSpansTwoPhasesAtAnySize() {
    folder("s/metrics.jsonl")
        .write(
            IntStream.rangeClosed(1, 1000)
                .mapToObj(
                    step -> "{\"step\":%d,\"pass_rate\":%d}\n".formatted(step, step <= 333 ? 1 : 0))
                .collect(Collectors.joining()));
    Settings recipe =
        Settings.parse(
            """
            train.then = [{hardest = 9, steps = 1e3}, {hardest = 2, steps = 5}]
            stages = [{name = s, train.steps = 333}]
            """);
    TrainingCurves curves =
        new TrainingCurves(Map.of("s", folder("s")), Map.of("s", TrainingPhase.of(recipe, "s", 7)));
    // The log stops before the third phase, and the second asks for more problems than there are.
    assertThat(curves.laterPhases()).containsExactly(new TrainingPhase("s", 2, 334, 7, 7));
    for (int divisor : List.of(1, 8, 256)) {
      long next = 1;
      for (JsonNode point : curves.json(new SizeBudget(divisor)).at("/stages/0/curves/pass_rate")) {
        assertThat(point.get(0).asLong()).isEqualTo(next);
        assertThat(point.get(2).asDouble()).isEqualTo(next <= 333 ? 1 : 0);
        next = point.get(1).asLong() + 1;
      }
      assertThat(next).isEqualTo(1001);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "'', quiz held-out, held-out",
    "'', held-out run/held-out, run/held-out",
    "test.jsonl, test.jsonl mine/test.jsonl, mine/test.jsonl",
    "test.jsonl, held-out test.jsonl, test.jsonl"
  })
  void heldOutProblemsAreCountedApartUnderAnyName(String file, String listed, String heldOut) {
    ObjectNode settings = Json.object();
    if (!file.isEmpty()) {
      settings
          .putArray("sources")
          .addObject()
          .putNull("name")
          .putArray("files")
          .addObject()
          .put("name", file);
    }
    StepSpec step = new StepSpec("ingest", 1, settings);
    Dataset.begin(folder("held"), step);
    Dataset held = Dataset.commit(folder("held"), step, List.of(), Json.object());
    ObjectNode benchmarks = Json.object();
    Splitter.on(' ')
        .split(listed)
        .forEach(
            name ->
                benchmarks
                    .putObject(name)
                    .put("items", name.equals(heldOut) ? 50 : 7)
                    .put("leaked", 2));
    BenchmarkSummary summary = new BenchmarkSummary(benchmarks, BenchmarkSummary.namesOf(held));
    summary.countDrop(heldOut);
    JsonNode json = summary.json(SizeBudget.FULL);
    assertThat(json.get("items").asInt()).isEqualTo(7);
    assertThat(json.get("held_out")).hasToString("{\"items\":50,\"leaked\":2,\"dropped\":1}");
  }

  /** One row is kept, with the score 0.5, in the domain s. */
  @ParameterizedTest
  @CsvSource({
    "below_cut, t, 0.5, 0.5, it tied with problems that were kept",
    "over_quota, s, 0.5, 0.5, it tied with problems that were kept",
    "above_cut, s, 0.5, 0.5, it tied with problems that were kept",
    "over_quota, t, 0.5, 0.5, it ranks too low",
    "below_cut, s, 0.25, 0.25, it ranks too low",
    "below_cut, s, 0.25, 0.5, it ranks too low",
    "from_a_later_release, s, 0.25, 0.5, the step recorded score \"0.25\""
  })
  void onlyATieWithAKeptRowIsCalledATie(
      String reason, String domain, double score, double cut, String words) throws IOException {
    Drop drop = new Drop(reason, Json.object().put("score", score).put("cut", cut));
    Row dropped = new Row(problem(1, domain, "q").withScore(score), drop);
    List<Row> rows = List.of(Row.kept(problem(0, "s", "p").withScore(0.5)), dropped);
    Dataset selected = dataset("d", "select", 1, rows, Json.object());
    assertThat(DropExplanation.of(selected, dropped)).contains(words);
  }

  @Test
  void aLogThatIsBrokenBeforeItsEndIsRefused() {
    folder("stage/metrics.jsonl").write("{\"step\":1}\n{\"st\n{\"step\":3}\n");
    assertThatThrownBy(() -> new TrainingCurves(Map.of("stage", folder("stage")), Map.of()))
        .hasMessageContaining("metrics.jsonl is damaged at line 2");
  }

  /** The bounds are those that a later release stored beside the same figures. */
  @Test
  void anEvaluationWithNoStoredIntervalGetsTheSameOne() throws IOException {
    JsonNode stored =
        Json.parse(
            "{\"before\":{\"problems\":302,\"rollouts\":1208,\"pass_at_1\":0.254139,\"standard_error\":0.015709}}");
    JsonNode interval = AccuracySummary.json(stored, SizeBudget.FULL).at("/all/before/pass_at_1");
    assertThat(interval.get("low").asDouble()).isCloseTo(0.224626, within(1e-5));
    assertThat(interval.get("high").asDouble()).isCloseTo(0.286099, within(1e-5));
  }

  @ParameterizedTest
  @CsvSource({
    "m@http://user:secret@host:8000/v1, m@http://host:8000/v1",
    "m@http://host:8000/v1?key=secret, m@http://host:8000/v1",
    "s3a://id:sec/ret@bucket/a.jsonl is gone, s3a://bucket/a.jsonl is gone",
    "https://secret@host/a, https://host/a",
    "hf://datasets/a/b@main/c, hf://datasets/a/b@main/c"
  })
  void addressesLoseTheirSecrets(String address, String shown) {
    assertThat(TextExcerpts.note(address)).isEqualTo(shown);
    assertThat(TextExcerpts.name(address)).startsWith(shown).doesNotContain("secret");
  }

  @Test
  void longNamesThatBeginAlikeStayApart() {
    assertThat(TextExcerpts.name(ESCAPED + "a"))
        .hasSizeLessThan(61)
        .isNotEqualTo(TextExcerpts.name(ESCAPED + "b"));
  }

  @Test
  void halfASurrogatePairIsShownAsUnknown() {
    assertThat(HtmlPage.of(budget -> Json.object().put("name", "a\ud83db😀")))
        .contains("\"a\uFFFDb😀\"");
  }

  @Test
  void theWorstOfRunsFitsAndKeepsItsCounts() throws IOException {
    ObjectNode findings = Json.object();
    IntStream.range(0, 300)
        .forEach(
            n ->
                findings
                    .withObjectProperty("benchmarks")
                    .putObject(n + ESCAPED)
                    .put("items", 2)
                    .put("leaked", 1));
    IntFunction<Drop> leak =
        n ->
            new Drop(
                "leak",
                Json.object().put("benchmark", n % 300 + ESCAPED).put("item_text", ESCAPED));
    List<Row> rows =
        rows(
            900, n -> new Row(problem(n, n + ESCAPED, ESCAPED), n % 3 == 0 ? null : leak.apply(n)));
    Dataset leaky = dataset("decontam", "decontam", 1, rows, findings);
    Map<String, Dataset> steps = new LinkedHashMap<>();
    IntStream.range(0, 4).forEach(n -> steps.put(n + ESCAPED, leaky));
    ObjectNode summary = Json.object().put("model", "m@http://user:secret@host/v1");
    IntStream.range(0, 1000)
        .forEach(n -> summary.withArrayProperty("warnings").add(n + ESCAPED.repeat(3)));
    ReportData contents =
        new ReportData(
            new RunFolder(
                folder(""), Settings.NONE, List.of(), summary, steps, Map.of(), List.of()));
    assertThat(contents.json(SizeBudget.FULL).toString().length())
        .isGreaterThan(HtmlPage.MOST_BYTES);
    String page = HtmlPage.of(contents::json);
    assertThat(page.getBytes(UTF_8).length).isBetween(1_500_000, HtmlPage.MOST_BYTES);
    assertThat(
            Stream.of(
                "\"shortened\":true",
                "\"warning_count\":1000",
                "\"reasons\":{\"leak\":600}",
                "\"items\":600,\"leaked\":300,\"dropped\":600,\"count\":300"))
        .allMatch(page::contains);
    assertThat(page.contains("secret")).isFalse();
  }
}
