package whetstone.internal.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ObjectArrays;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.core.Choices;
import whetstone.internal.core.Json;
import whetstone.internal.model.files.ScratchModel;

class CurationTest {
  private static final String STORY =
      "A baker wakes early every morning and prepares %d loaves for the market in the old town square, where her regular customers wait before the bell rings. She sells 9 of them to the school across the river. How many loaves are left?";

  @TempDir Path folder;

  private static String line(String question, Object answer) {
    return Json.object().put("question", question).put("answer", answer.toString()).toString();
  }

  private Path write(String name, List<String> lines) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    return Files.write(folder.resolve(name), lines);
  }

  /** Runs a step into the folder {@code out}, and gives its summary. */
  private JsonNode step(String out, Object... command) {
    return Outcome.succeed(
            ObjectArrays.concat(
                command, new Object[] {"--json", "--out", folder.resolve(out)}, Object.class))
        .json();
  }

  private List<String> reasons(String dataset) {
    return Outcome.dropped(folder.resolve(dataset)).stream()
        .map(row -> row.get("reason").asText())
        .toList();
  }

  /** Ingests in parts of about {@code bytes}, each of which becomes a task of the next step. */
  private JsonNode ingestInParts(String bytes, String out, Path file) {
    System.setProperty("spark.files.maxPartitionBytes", bytes);
    try {
      return step(out, "ingest", file);
    } finally {
      System.clearProperty("spark.files.maxPartitionBytes");
    }
  }

  @Test
  void noPartitioningChangesARowAndEveryCopyNamesASurvivor() throws IOException {
    Random random = new Random(7);
    List<String> lines = new ArrayList<>();
    Set<Integer> distinct = new HashSet<>();
    for (int row = 0; row < 600; row++) {
      int loaves = 10 + random.nextInt(60);
      distinct.add(loaves);
      String text =
          List.of("", "Try this. ", "TRY  this. ").get(random.nextInt(3)) + STORY.formatted(loaves);
      lines.add(line(text, loaves - 9));
    }
    lines.addAll(Collections.nCopies(100, line("What is 2+3?", "5")));
    lines.addAll(Collections.nCopies(30, line("What is 2+3?", "6")));
    Collections.shuffle(lines, random);
    Path file = write("all.jsonl", lines);
    ingestInParts("1g", "whole", file);
    ingestInParts("20k", "parts", file);
    assertThat(folder.resolve("parts/data").toFile().list()).hasSizeGreaterThan(5);

    JsonNode summary = step("one", "dedupe", folder.resolve("whole"));
    assertThat(summary.get("kept").asInt()).isEqualTo(distinct.size() + 1);
    assertThat(summary.at("/reasons/conflicting_answer").asInt()).isEqualTo(30);
    step("many", "dedupe", folder.resolve("parts"));
    List<JsonNode> kept = Outcome.kept(folder.resolve("many"));
    List<JsonNode> dropped = Outcome.dropped(folder.resolve("many"));
    assertThat(kept).isEqualTo(Outcome.kept(folder.resolve("one")));
    assertThat(dropped).isEqualTo(Outcome.dropped(folder.resolve("one")));
    assertThat(dropped)
        .map(row -> Outcome.parse(row.get("evidence").asText()).get("origin"))
        .isSubsetOf(kept.stream().map(row -> row.get("origin")).toList());
  }

  @Test
  void aCrowdedBucketKeepsItsDifferentQuestionsAndLosesItsCopies() throws IOException {
    List<String> lines = new ArrayList<>();
    for (int row = 0; row < 1000; row++) {
      String name =
          Integer.toString(row, 26)
              .chars()
              .mapToObj(digit -> Choices.letter(Character.digit(digit, 26)))
              .collect(Collectors.joining());
      lines.add(line(STORY.formatted(24).replace("baker", "baker Qq" + name), 15));
      lines.add(line(STORY.formatted(25).replace("left", "for Qq" + name), 16));
    }
    step("in", "ingest", write("a.jsonl", lines));
    assertThat(step("out", "dedupe", folder.resolve("in")).get("kept").asInt()).isEqualTo(1001);
  }

  /** The tests' core-site.xml mounts the local file system there. */
  @Test
  void everyStepRunsOnAnotherHadoopFileSystem() throws IOException {
    write("corpus/a/1.jsonl", List.of(line("What is 2+3?", 5), line("What is 7*8?", 56)));
    write("corpus/b/1.jsonl", List.of(line("What is 2+3?", 5), "{"));
    write("test.jsonl", List.of(line("What is 7*8?", 56)));
    String root = "viewfs://test/mounted" + folder;
    Outcome.succeed("ingest", root + "/corpus/*", "--out", root + "/in");
    Outcome.succeed("dedupe", root + "/in", "--out", root + "/unique");
    Outcome.succeed("index", root + "/test.jsonl", "--out", root + "/index");
    Outcome.succeed(
        "decontam", root + "/unique", "--benchmark", root + "/index", "--out", root + "/out");
    assertThat(Outcome.kept(folder.resolve("out")))
        .map(row -> row.get("source").asText())
        .containsExactly("a/1.jsonl");
    assertThat(Outcome.dropped(folder.resolve("in")))
        .singleElement()
        .asString()
        .contains("b/1.jsonl");
  }

  @Test
  void aFileThatTurnsOutMostlyBrokenFailsTheStep() throws IOException {
    List<String> lines = new ArrayList<>(Collections.nCopies(250, line("2+3", 5)));
    lines.addAll(Collections.nCopies(251, "{\"question\":"));
    Outcome.of("ingest", write("a.jsonl", lines), "--out", folder.resolve("in"))
        .assertRefused("251 of 501", "line 251");
    Outcome.of("show", folder.resolve("in")).assertRefused("not a finished dataset");
  }

  @Test
  void aSampleIsDrawnFromAllTheFilesOfAFolder() throws IOException {
    for (String name : List.of("a", "b")) {
      write(
          "corpus/" + name + ".jsonl",
          IntStream.range(0, 30).mapToObj(row -> line(row + "+1", row + 1)).toList());
    }
    Path recipe =
        write(
            "r.conf",
            List.of("sources = [{path = \"%s\", sample = 7}]".formatted(folder.resolve("corpus"))));
    assertThat(step("run", "run", recipe).at("/funnel/0/reasons/not_sampled").asInt())
        .isEqualTo(53);
  }

  @Test
  void verifiersJudgeAnswersAndOnRequestSolutions() throws IOException {
    Path file =
        write(
            "a.csv",
            List.of(
                "question,answer,solution", "2+3,5,#### 5", "2+4,6,#### 7", "2+5,$,", "2+6,8,"));
    step("plain", "ingest", file);
    assertThat(reasons("plain")).containsExactly("unreadable_answer");
    step("audited", "ingest", file, "--drop", "failed_audit", "--keep", "unreadable_answer");
    assertThat(reasons("audited")).containsExactly("failed_audit");
  }

  @Test
  @EnabledIfEnvironmentVariable(named = "WHETSTONE_SANDBOX", matches = "required")
  void anAuditRunsSolutionsAndIsRefusedWithNoSandbox() throws IOException {
    String row =
        "{\"text\": \"Double it.\", \"code\": \"def f(x): return %s\", \"test_list\": [\"%s\"]}";
    Path file =
        write(
            "a.jsonl",
            List.of(
                row.formatted("2 * x", "assert f(3) == 6"),
                row.formatted("x * x", "assert f(3) == 6"),
                row.formatted("x", "assert f(3) ==")));
    step("out", "ingest", file, "--drop", "failed_audit");
    assertThat(reasons("out")).containsExactly("failed_audit", "failed_audit");
    Outcome.of(
            "ingest",
            file,
            "--drop",
            "failed_audit",
            "--verifier-option",
            "code.bwrap=" + folder.resolve("absent"),
            "--out",
            folder.resolve("none"))
        .assertRefused("bubblewrap");
  }

  @Test
  void aSavedIndexServesAsItsFilesDoAndSharesAreReported() throws IOException {
    write("tests/a/test.jsonl", List.of(line(STORY.formatted(24), 15), line("What is 7*8?", 56)));
    write("tests/b/test.jsonl", List.of(line("What is 7*8?", 56)));
    step(
        "in",
        "ingest",
        write(
            "a.jsonl",
            List.of(
                line(STORY.formatted(31), 22),
                line("what is 7 × 8", 56),
                line("What is 7+8?", 15))));
    assertThat(step("index", "index", folder.resolve("tests")).get("items").asInt()).isEqualTo(3);
    JsonNode summary =
        step("out", "decontam", folder.resolve("in"), "--benchmark", folder.resolve("index"));
    assertThat(summary.get("benchmarks").toString().replace('"', '\''))
        .isEqualTo(
            "{'a/test.jsonl':{'items':2,'leaked':1,'share':0.5,'with_siblings':1},'b/test.jsonl':{'items':1,'leaked':1,'share':1.0,'with_siblings':0}}");
    assertThat(reasons("out")).containsExactly("sibling", "leak");
    Outcome again =
        Outcome.succeed(
            "decontam",
            folder.resolve("in"),
            "--benchmark",
            folder.resolve("tests"),
            "--out",
            folder.resolve("out"));
    assertThat(again.err()).contains("up to date");
    assertThat(again.out())
        .contains("test.jsonl: 1 of 2 items had leaked (50.0%), and 1 more had siblings");
    step(
        "out",
        "decontam",
        folder.resolve("in"),
        "--benchmark",
        folder.resolve("index"),
        "--keep-siblings");
    assertThat(reasons("out")).containsExactly("leak");
  }

  @Test
  void anItemThatAccountsForManyDropsIsNamed() throws IOException {
    Path benchmark =
        write("test.jsonl", List.of(line("What is 7*8?", 56), line(STORY.formatted(24), 15)));
    List<String> lines = new ArrayList<>(List.of(line("What is 7*8?", 56)));
    IntStream.range(30, 60).forEach(loaves -> lines.add(line(STORY.formatted(loaves), loaves - 9)));
    ingestInParts("2k", "in", write("a.jsonl", lines));
    for (int run = 0; run < 2; run++) {
      assertThat(
              Outcome.succeed(
                      "decontam",
                      folder.resolve("in"),
                      "--benchmark",
                      benchmark,
                      "--out",
                      folder.resolve("out"))
                  .err())
          .contains("Warning: Item 2 of test.jsonl alone accounts for 30 dropped problems")
          .doesNotContain("Item 1");
    }
  }

  @Test
  @EnabledIfEnvironmentVariable(
      named = "WHETSTONE_PYTHON",
      matches = ".+",
      disabledReason = "downloads a model")
  void theSecondPassFindsARewordingAndAJudgeThatMumblesChangesNothing() throws IOException {
    String encoder = "sentence-transformers/all-MiniLM-L6-v2";
    step(
        "index",
        "index",
        write("test.jsonl", List.of(line(STORY.formatted(24), 15))),
        "--embedding-model",
        encoder);
    List<String> lines =
        List.of(
            line(
                "Each dawn a baker makes 24 loaves to sell in town. A school buys nine. What number of loaves remains?",
                15),
            line(
                "A rocket burns 9 of its 24 tonnes of fuel during launch. What mass of fuel reaches orbit?",
                15));
    step("in", "ingest", write("a.jsonl", lines));
    new ScratchModel(1, 16, 16, 2, 1024).write(folder.resolve("judge"), 1);
    step(
        "out",
        "decontam",
        folder.resolve("in"),
        "--benchmark",
        folder.resolve("index"),
        "--embedding-model",
        encoder,
        "--judge-model",
        folder.resolve("judge"));
    assertThat(Outcome.dropped(folder.resolve("out")))
        .map(row -> row.get("reason").asText() + row.at("/origin/position"))
        .containsExactly("reworded1");
  }
}
