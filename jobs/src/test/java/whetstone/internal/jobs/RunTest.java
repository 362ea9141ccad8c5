package whetstone.internal.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import whetstone.internal.core.Json;
import whetstone.internal.jobs.spark.runtime.SharedSpark;
import whetstone.internal.model.files.ModelFiles;

@ExtendWith(SharedSpark.class)
class RunTest {
  private static final String RECIPE =
      """
      sources = [
        { generate = arithmetic, count = 150, copies = 9 }
        { generate = deduction, count = 150, copies = 9, leaks = 7 }
      ]
      benchmarks = [{ name = quiz, generate = deduction, count = 10 }]
      held-out.size = 30
      scratch-model { layers = 1, hidden = 32, heads = 2, context = 64 }
      generation.max-tokens = 5
      warm-up { steps = 60, learning-rate = 0.01 }
      train { steps = 6, problems-per-step = 8, learning-rate = 0.001 }
      stages = [
        { name = broad, select.method = band, train { steps = 12, problems-per-step = 32, sampler.method = uniform } }
        { name = aligned, select { method = lim, threshold = 0.9 } }
        { name = hard, from = broad, select { method = hard-focus, count = 10 }, train.then = [{ hardest = 3, steps = 2 }] }
      ]
      """;

  @TempDir Path folder;

  private Outcome run(String command, String out, String... overrides) throws IOException {
    List<Object> arguments =
        new ArrayList<>(
            List.of(
                command,
                Files.writeString(folder.resolve("tiny.conf"), RECIPE),
                "--out",
                folder.resolve(out),
                "--json"));
    Stream.of(overrides).forEach(override -> arguments.addAll(List.of("--set", override)));
    return Outcome.of(arguments.toArray());
  }

  /** The steps that did work. */
  private List<String> redone(Outcome outcome) {
    assertThat(outcome.status()).as(outcome.err()).isZero();
    return outcome
        .err()
        .lines()
        .filter(line -> line.matches(".*: (kept .*|done) in .*"))
        .map(line -> line.replaceAll(".*/run/|: .*", ""))
        .toList();
  }

  private Set<String> column(String dataset, String name) {
    return Outcome.kept(folder.resolve("run").resolve(dataset)).stream()
        .map(row -> row.get(name).asText())
        .collect(Collectors.toSet());
  }

  @Test
  void runsEveryStepThenRedoesOnlyWhatChanged() throws IOException {
    Outcome first = run("run", "run");
    assertThat(redone(first)).hasSize(18);
    JsonNode summary = Outcome.parse(Files.readString(folder.resolve("run/summary.json")));
    assertThat(summary.at("/eval/before").asDouble()).isStrictlyBetween(0.0, 1.0);
    assertThat(summary.at("/eval/after")).isEqualTo(summary.at("/eval/details/after/pass_at_1"));
    assertThat(summary.at("/funnel/1/dropped").asInt()).as("planted copies").isEqualTo(18);
    assertThat(column("decontam", "id")).hasSizeGreaterThan(200);
    assertThat(Outcome.kept(folder.resolve("run/decontam")))
        .noneMatch(row -> row.toString().contains("from a quiz"));
    assertThat(column("held-out", "id"))
        .hasSize(30)
        .doesNotContainAnyElementsOf(column("decontam", "id"));
    assertThat(column("stages/hard/dataset", "id"))
        .hasSize(10)
        .isSubsetOf(column("stages/broad/dataset", "id"));
    assertThat(column("stages/hard/estimate", "policy"))
        .containsExactly(
            ModelFiles.open(folder.resolve("run/stages/aligned/checkpoint").toString())
                .fingerprint());
    assertThat(Files.readAllLines(folder.resolve("run/metrics.jsonl"))).hasSize(60 + 12 + 6 + 8);

    assertThat(redone(run("run", "run"))).isEmpty();
    assertThat(redone(run("train", "run"))).isEmpty();
    assertThat(redone(run("run", "run", "stages.hard.select.count=5")))
        .containsExactly("stages/hard/dataset", "stages/hard", "eval/after");

    run("run", "again");
    Path weights = Path.of("stages/aligned/checkpoint/model.safetensors");
    assertThat(folder.resolve("again").resolve(weights))
        .hasSameBinaryContentAs(folder.resolve("run").resolve(weights));
  }

  @Test
  void aSplitKeepsEachContextOnOneSide() throws IOException {
    Path file =
        Files.write(
            folder.resolve("logic.jsonl"),
            IntStream.range(0, 120)
                .mapToObj(
                    row ->
                        Json.object()
                            .put("context", "Story " + row / 4)
                            .put("question", "Ask " + row)
                            .put("answer", row / 4)
                            .toString())
                .toList());
    Path recipe =
        Files.writeString(
            folder.resolve("split.conf"), "sources = [{ name = logic }], held-out.size = 18");
    Outcome.succeed(
        "run", recipe, "--out", folder.resolve("run"), "--set", "sources.logic.path=" + file);
    assertThat(column("held-out", "id")).hasSize(20);
    assertThat(column("held-out", "answer")).doesNotContainAnyElementsOf(column("split", "answer"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "warm-up.stpes=3 | unknown key warm-up.stpes. The nearest is steps",
        "stages.hard.select.method=hard | The nearest is band",
        "stages.hard.train.rollouts=1 | rollouts must be from 2",
        "stages.hard.train.steps=2.5 | must be a whole number",
        "stages.hard.name=../up | letters, digits",
        "stages.easy.limit=3 | stages has no easy (found: broad, aligned, hard)",
        "generation.temperature=0 | greedy rollouts",
        "scratch-model.heads=3 | tiny.conf, line 7",
        "held-out=null | held-out is missing",
        "sources=[{path = missing.jsonl}] | missing.jsonl does not exist",
        "model=./missing | neither a model folder nor a hub name",
        "seed | KEY=VALUE"
      })
  void aWrongRecipeIsRefusedBeforeAnyWork(String override, String message) throws IOException {
    run("run", "run", override).assertRefused(message);
    assertThat(folder.resolve("run")).doesNotExist();
  }
}
