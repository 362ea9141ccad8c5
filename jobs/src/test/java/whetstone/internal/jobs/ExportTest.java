package whetstone.internal.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.core.ChatMessage;
import whetstone.internal.core.Estimate;
import whetstone.internal.core.Json;
import whetstone.internal.core.Origin;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;
import whetstone.internal.jobs.spark.runtime.SharedSpark;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.ParquetRows;
import whetstone.internal.storage.dataset.ShardWriter;
import whetstone.internal.storage.dataset.StepSpec;
import whetstone.internal.storage.dataset.WriteTaskResult;
import whetstone.internal.storage.fs.Location;

/** The export command without Spark. {@code .ci/exports} has the trainers' own clients. */
@ExtendWith(SharedSpark.class)
class ExportTest {
  private static final String BOXED =
      "Reason step by step, and put your final answer in \\boxed{}.";
  private static final String VERL = "{\"reward_model\":{\"style\":\"model\"},%s}";

  @TempDir Path work;
  private long position;

  @Test
  void aRunIsExportedStageByStageWithItsOptions() throws IOException {
    Outcome outcome = export(run(), "trl");

    assertThat(outcome.json().path("files"))
        .hasToString("{\"all/train.parquet\":3,\"few/train.parquet\":1,\"validation.parquet\":1}");
    assertThat(outcome.err()).contains("The stage none is left out");
    assertThat(text("all/whetstone_reward.py"))
        .contains(
            "\"--format-reward=0.1\",\"--verifier-option=math.format=hashes\",\"--require=math:");
    assertThat(text("few/whetstone_reward.py")).contains("\"--format-reward=0.3\"");
    assertThat(rows("all/train.parquet").get(0).path("pass_rate").isNull()).isTrue();
    JsonNode measured = rows("few/train.parquet").get(0);
    assertThat(measured.path("pass_rate").asDouble()).isEqualTo(0.25);
    assertThat(measured.at("/prompt/0/content").asText()).endsWith("after ####.");
    assertThat(text("README.md")).doesNotContain(work.toString()).contains("| decontam | 3 | 3 |");
  }

  @Test
  void aDatasetInARunHasTheRunsOptionsUnderTheFlags() throws IOException {
    export(run().resolve("stages/few/dataset"), "verl", "--verifier-option", "math.strict=true");

    assertThat(text("whetstone_reward.py"))
        .contains("--format-reward=0.3", "math.format=hashes", "math.strict=true");
  }

  @Test
  void anEarlierExportGoesAndTheUsersFilesStay() throws IOException {
    Path run = run();
    export(run, "verl");
    Files.writeString(work.resolve("out/few/notes.txt"), "mine");
    Outcome.succeed(
        "export", run.resolve("decontam"), "--format=trl", "--out", work.resolve("out/inner"));

    export(run.resolve("decontam"), "verl", "--validation-size=0");

    assertThat(work.resolve("out/all")).doesNotExist();
    assertThat(work.resolve("out/few/train.parquet")).doesNotExist();
    assertThat(work.resolve("out/validation.parquet")).doesNotExist();
    assertThat(work.resolve("out/few/notes.txt")).exists();
    assertThat(work.resolve("out/inner/train.parquet")).exists();
  }

  @Test
  void aRefusalLeavesTheEarlierExportWhole() throws IOException {
    Path good = dataset("good", List.of(problem("One?", "{}")));
    export(good, "trl");
    String card = text("README.md");
    Problem foreign =
        new Problem(
            "1",
            new Origin(0, 1),
            "s",
            "d",
            List.of(ChatMessage.user("?")),
            "",
            "countdown",
            "1",
            null,
            "{}",
            null,
            null);
    Path out = work.resolve("out");

    Outcome.of("export", dataset("plug-in", List.of(foreign)), "--format=trl", "--out", out)
        .assertRefused("countdown", "WHETSTONE_CLASSPATH");
    Outcome.of("export", dataset("empty", List.of()), "--format=trl", "--out", out)
        .assertRefused("no problems");
    Outcome.of("export", good, "--format=trl", "--out", out, "--validation", good)
        .assertRefused("but for those of validation");
    Outcome.of("export", good, "--format=trl", "--out", out, "--validation-size=1")
        .assertRefused("Lower it");
    Outcome.of("export", good, "--format=vrel", "--out", out).assertRefused("trl, verl");
    Outcome.of("export", good, "--format=trl", "--out", good).assertRefused("would overwrite");
    assertThat(text("README.md")).isEqualTo(card);
    assertThat(rows("train.parquet")).hasSize(1);
  }

  @Test
  void aSplitLosesNoRowAndSharesNoContextOrCopy() {
    Random random = new Random(1);
    List<Problem> problems = new ArrayList<>();
    for (int number = 0; number < 60; number++) {
      String context = words(random);
      String lone = words(random);
      Stream.of(
              context + "\n\n" + words(random),
              context + "\n\n" + words(random),
              lone,
              number % 2 == 0 ? lone : "Think: " + lone)
          .forEach(text -> problems.add(problem(text, "{}")));
    }
    Path dataset = dataset("pairs", problems);

    export(dataset, "trl", "--validation-size=30");
    List<String> held = ids("validation.parquet");

    assertThat(held).hasSize(30);
    assertThat(Stream.concat(held.stream(), ids("train.parquet").stream()))
        .containsExactlyInAnyOrderElementsOf(Lists.transform(problems, Problem::id));
    for (List<Problem> pair : Lists.partition(problems, 2)) {
      assertThat(held.contains(pair.get(0).id())).isEqualTo(held.contains(pair.get(1).id()));
    }
    export(dataset, "trl", "--validation-size=30");
    assertThat(ids("validation.parquet")).isEqualTo(held);
    export(dataset, "trl", "--validation-size=30", "--seed=1");
    assertThat(ids("validation.parquet")).isNotEqualTo(held);
  }

  @Test
  void aSharedInstructionIsNoContext() {
    Random random = new Random(2);
    List<Problem> problems =
        Stream.generate(() -> problem("Solve this.\n\n" + words(random), "{}")).limit(40).toList();

    assertThat(export(dataset("preamble", problems), "trl").json().path("files"))
        .hasToString("{\"train.parquet\":38,\"validation.parquet\":2}");
  }

  @Test
  void leaksOfANamedValidationSetAreLeftOut() {
    Random random = new Random(3);
    String secret = words(random);
    Problem clean = problem(words(random), "{}");
    Path training =
        dataset("training", List.of(clean, problem("Try: " + secret, "{}"), problem(secret, "{}")));

    Outcome outcome =
        export(training, "trl", "--validation", dataset("test", List.of(problem(secret, "{}"))));

    assertThat(ids("train.parquet")).containsExactly(clean.id());
    assertThat(outcome.json().path("dropped").asInt()).isEqualTo(2);
    assertThat(outcome.err()).contains("2 training problems are left out");
  }

  @Test
  void verlFieldsKeepTheirPlacesAndOthersStayText() {
    List<Problem> problems =
        List.of(
            problem(
                "a",
                VERL.formatted(
                    "\"n\":1,\"big\":9007199254740993,\"extra_info\":{\"id\":7,\"none\":{}}")),
            problem("b", VERL.formatted("\"n\":0.5,\"big\":0.5,\"extra_info\":\"text\"")),
            problem("c", "{\"images\":[1]}"));

    Outcome outcome = export(dataset("mixed", problems), "verl", "--validation-size=0");
    List<ObjectNode> rows = rows("train.parquet");

    assertThat(outcome.err()).contains("written as text", "big", "extra_info.none");
    assertThat(column(rows, "/n")).containsExactly("1.0", "0.5", "null");
    assertThat(column(rows, "/big")).containsExactly("9007199254740993", "0.5", "null");
    assertThat(column(rows, "/extra_info/id")).containsExactly("7", "null", "null");
    assertThat(column(rows, "/extra_info/none")).containsExactly("{}", "null", "null");
    assertThat(column(rows, "/reward_model/style")).containsExactly("model", "model", "rule");
    assertThat(column(rows, "/extra_info/whetstone/metadata"))
        .containsExactly("null", "{\"extra_info\":\"text\"}", "{\"images\":[1]}");
    assertThat(column(rows, "/prompt/0/content")).containsExactly("a", "b", "c\n\n" + BOXED);
    assertThat(rows.get(2).has("images")).isFalse();
  }

  @Test
  void aMeasuredVerlPromptIsAsTheModelSawIt() {
    Path dataset = dataset("measured", List.of(measured(problem("a", VERL.formatted("\"n\":1")))));

    assertThat(export(dataset, "verl").err()).contains("as the model saw them");
    assertThat(column(rows("train.parquet"), "/prompt/0/content")).containsExactly("a\n\n" + BOXED);
  }

  @Test
  void namesStayTextInTheCard() throws IOException {
    Problem problem =
        new Problem(
            "1",
            new Origin(0, 1),
            "a_b |\n---\n<img src=x> [l](http://h) *\\",
            "d",
            List.of(ChatMessage.user("?")),
            "",
            "math",
            "1",
            null,
            "{}",
            null,
            null);

    export(dataset("odd", List.of(problem)), "trl");

    assertThat(text("README.md"))
        .contains("| a_b \\| --- \\<img src=x\\> \\[l\\](http\\://h) \\*\\\\ | 1 |\n");
  }

  /**
   * What a run with three stages leaves: one that selects nothing away, and one that selects all
   * away.
   */
  private Path run() throws IOException {
    List<Problem> pool =
        Stream.of("One?", "Two?", "Three?").map(text -> problem(text, "{}")).toList();
    Map<String, List<Problem>> steps = new LinkedHashMap<>();
    List.of("ingest", "dedupe", "decontam").forEach(step -> steps.put(step, pool));
    steps.put("held-out", List.of(problem("Four?", "{}")));
    steps.put("stages/few/dataset", List.of(measured(pool.get(1))));
    steps.put("stages/none/dataset", List.of());
    ObjectNode summary = Json.object();
    steps.forEach(
        (name, problems) -> {
          dataset("run/" + name, problems);
          summary.withArrayProperty("funnel").addObject().put("folder", name);
        });
    Files.writeString(work.resolve("run/summary.json"), summary.toString());
    Files.writeString(
        work.resolve("run/resolved.conf"),
        """
        model = "%s", held-out.path = test.jsonl, verifiers.math.format = hashes, train.format-reward = 0.1
        stages = [{name = all}, {name = few, select.method = random, train.format-reward = 0.3}, {name = none, select.method = random}]
        """
            .formatted(work));
    return work.resolve("run");
  }

  private Problem problem(String text, String metadata) {
    List<ChatMessage> prompt = List.of(ChatMessage.user(text));
    return new Problem(
        Problem.id(prompt, "math", "1"),
        new Origin(0, ++position),
        "s",
        "d",
        prompt,
        null,
        "math",
        "1",
        null,
        metadata,
        null,
        null);
  }

  private static Problem measured(Problem problem) {
    return problem.withEstimate(new Estimate("policy", 4, 1, 0, 0, 0.25, 0.05, 0.7));
  }

  private static String words(Random random) {
    return Stream.generate(
            () ->
                random
                    .ints(6, 'a', 'z')
                    .mapToObj(Character::toString)
                    .collect(Collectors.joining()))
        .limit(20)
        .collect(Collectors.joining(" "));
  }

  private Path dataset(String name, List<Problem> problems) {
    Location folder = Location.of(work.resolve(name).toString());
    StepSpec step = new StepSpec("ingest", 1, Json.object());
    Dataset.begin(folder, step);
    try {
      WriteTaskResult part =
          new ShardWriter(folder, 0, 0).write(problems.stream().map(Row::kept).iterator());
      Dataset.commit(folder, step, List.of(part), Json.object());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return work.resolve(name);
  }

  private Outcome export(Path source, String format, Object... flags) {
    return Outcome.succeed(
        Stream.concat(
                Stream.of(
                    "export", source, "--format", format, "--out", work.resolve("out"), "--json"),
                Stream.of(flags))
            .toArray());
  }

  private String text(String file) throws IOException {
    return Files.readString(work.resolve("out").resolve(file));
  }

  private List<ObjectNode> rows(String file) {
    try (var rows = ParquetRows.asJson(Location.of(work.resolve("out").resolve(file).toString()))) {
      return Lists.newArrayList(rows);
    }
  }

  private List<String> ids(String file) {
    return column(rows(file), "/id");
  }

  private static List<String> column(List<ObjectNode> rows, String pointer) {
    return rows.stream().map(row -> row.at(pointer).asText()).toList();
  }
}
