package whetstone.internal.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Iterators;
import com.google.common.collect.ObjectArrays;
import com.typesafe.config.ConfigUtil;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.core.Json;
import whetstone.internal.curation.source.RecordReader;
import whetstone.internal.jobs.spark.runtime.SharedSpark;
import whetstone.internal.model.files.ScratchModel;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.fs.Location;

@ExtendWith(SharedSpark.class)
class PlanTest {
  /** Nothing here depends on the rows or the model, so a run does exactly what the plan allows. */
  private static final String FIXED =
      """
      sources = [{ generate = arithmetic, count = 40 }]
      scratch-model { layers = 1, hidden = 16, heads = 2, context = 32 }
      # Each rollout is then one token, so the run's counts of tokens are counts of rollouts.
      generation.max-tokens = 1
      eval.rollouts = 2
      train { problems-per-step = 4, rollouts = 3 }
      stages = [
        {
          name = first
          limit = 30
          estimate { rollouts = 5, strong-model = STRONG, strong-rollouts = 2 }
          select { method = random, count = 10 }
          # An untrained model is never right, so every group is refilled every time.
          train { steps = 3, then = [{ hardest = 5, steps = 2 }], refill = 2, warm-up-groups = 6, eval-every = 2 }
        }
        {
          name = second
          from = first/estimate
          probe { epochs = 3, rollouts = 2 }
          select { method = variance, share = 0.5 }
          train.steps = 1
        }
      ]
      """;

  private static final String ADAPTIVE =
      """
      sources = [{ generate = deduction, count = 90, copies = 5, leaks = 3 }]
      benchmarks = [{ name = quiz, generate = deduction, count = 5 }]
      held-out.size = 8
      scratch-model { layers = 1, hidden = 32, heads = 2, context = 64 }
      generation.max-tokens = 3
      warm-up { steps = 40, learning-rate = 0.01 }
      train { steps = 2, problems-per-step = 6, rollouts = 4, refill = 1 }
      stages = [
        {
          name = main
          estimate { rollouts = 32, band = "0.1..0.9", budget = 6 }
          select = [{ method = easy-to-hard, part = 2, parts = 2 }, { method = hard-focus, shortlist = 12, count = 5, keep-unsolved = true }]
        }
      ]
      """;

  @TempDir Path folder;

  private Outcome command(String name, String recipe, String... more) throws IOException {
    Path file = Files.writeString(folder.resolve("recipe.conf"), recipe);
    return Outcome.of(
        Stream.concat(Stream.of(name, file, "--out", folder.resolve("run")), Stream.of(more))
            .toArray());
  }

  private JsonNode json(String name, String recipe, String... more) throws IOException {
    Outcome outcome = command(name, recipe, ObjectArrays.concat(more, "--json"));
    assertThat(outcome.status()).as(outcome.err()).isZero();
    return outcome.json();
  }

  private String file(String name, int rows, IntFunction<String> question) throws IOException {
    Path file =
        Files.write(
            folder.resolve(name),
            IntStream.range(0, rows)
                .mapToObj(
                    row ->
                        Json.object()
                            .put("question", question.apply(row))
                            .put("answer", row)
                            .toString())
                .toList());
    return ConfigUtil.quoteString(file.toString());
  }

  /** The sum of a figure over the lines whose step and part, joined by a space, match. */
  private static long sum(JsonNode plan, String figure, String pattern) {
    return plan.get("steps")
        .valueStream()
        .filter(
            line ->
                (line.get("step").asText() + " " + line.get("part").asText())
                    .strip()
                    .matches(pattern))
        .mapToLong(line -> line.get(figure).asLong())
        .reduce(Long::sum)
        .orElseThrow(() -> new AssertionError("The plan has no " + pattern));
  }

  private static void assertProblemsWithin(JsonNode plan, JsonNode run) {
    for (JsonNode step : run.get("funnel")) {
      String name = step.get("folder").asText();
      if (!name.equals("warm-up/dataset")) {
        assertThat(step.get("read").asLong())
            .as(name)
            .isLessThanOrEqualTo(sum(plan, "problems", name));
      }
    }
  }

  @Test
  void aRunWithNothingAdaptiveEqualsItsPlan() throws IOException {
    Path strong = folder.resolve("strong");
    new ScratchModel(1, 16, 16, 2, 32).write(strong, 1);
    String recipe =
        FIXED.replace("STRONG", ConfigUtil.quoteString(strong.toString()))
            + "held-out { instruction = \"\", path = %s }"
                .formatted(file("test.jsonl", 7, row -> "Say " + row));
    JsonNode plan = json("run", recipe, "--dry-run");
    assertThat(folder.resolve("run")).doesNotExist();
    JsonNode run = json("run", recipe);

    assertProblemsWithin(plan, run);
    assertThat(sum(plan, "rollouts", ".*/estimate( strong model)?"))
        .isEqualTo(run.at("/tokens/estimates").asLong());
    assertThat(sum(plan, "rollouts", ".*/probe")).isEqualTo(run.at("/tokens/probes").asLong());
    assertThat(sum(plan, "rollouts", "stages/\\w+( (?!eval).*)?"))
        .isEqualTo(run.at("/tokens/training").asLong());
    long evaluated = run.at("/eval/details/after/rollouts").asLong();
    assertThat(sum(plan, "rollouts", "eval/after")).isEqualTo(evaluated + 7);
    long curve =
        Files.readAllLines(folder.resolve("run/metrics.jsonl")).stream()
            .filter(line -> line.contains("held_out"))
            .count();
    assertThat(sum(plan, "rollouts", ".* eval-every")).isEqualTo(curve * evaluated);
    assertThat(plan.get("tokens").asLong())
        .isEqualTo(run.at("/tokens/total").asLong() + (2 + curve) * evaluated + 2 * 7);

    assertThat(json("run", recipe, "--dry-run").get("steps"))
        .allMatch(line -> line.get("action").asText().equals("kept"));

    // A model on the hub is not opened. It counts as unchanged if the last run named it too.
    String onHub = recipe.replace(strong.toString(), "nobody/strong");
    assertThat(command("run", onHub, "--dry-run").out())
        .containsPattern("first/estimate +redone +the model changed");
    Path resolved = folder.resolve("run/resolved.conf");
    Files.writeString(
        resolved, Files.readString(resolved).replace(strong.toString(), "nobody/strong"));
    assertThat(command("run", onHub, "--dry-run").out()).containsPattern("first/estimate +kept");

    // The pool is there now, so its size is known.
    JsonNode training = json("train", recipe, "--dry-run");
    assertThat(training.get("rollouts")).isEqualTo(plan.get("rollouts"));
    assertThat(training.at("/steps/1").toString())
        .contains("first/sample", "\"problems\":40,\"exact\":true");
  }

  @Test
  void anAdaptiveRunStaysWithinItsPlan() throws IOException {
    JsonNode plan = json("run", ADAPTIVE, "--dry-run");
    JsonNode run = json("run", ADAPTIVE);
    assertProblemsWithin(plan, run);
    assertThat(plan.at("/steps/0/problems")).isEqualTo(run.at("/funnel/0/read"));
    for (String estimate : List.of("stages/main/estimate", "stages/main/estimate-3")) {
      JsonNode spent = Dataset.open(Location.of(folder + "/run/" + estimate)).manifest().findings();
      assertThat(spent.at("/rollouts/generated").asLong())
          .isBetween(1L, sum(plan, "rollouts", estimate));
      assertThat(spent.get("tokens").asLong()).isBetween(1L, sum(plan, "tokens", estimate));
    }
    assertThat(run.at("/tokens/training").asLong())
        .isBetween(1L, sum(plan, "tokens", "stages/main( .*)?"));
    assertThat(run.at("/eval/details/after/rollouts").asLong())
        .isBetween(1L, sum(plan, "rollouts", "eval/after"));
    assertThat(sum(plan, "problems", "stages/main")).isEqualTo(5);
  }

  @Test
  void needsNoModelAndCountsACascadeAndAnExternalStage() throws IOException {
    String recipe =
        """
        model = "nothing@http://127.0.0.1:1/v1"
        decontam.embedding-model = nobody/no-encoder
        sources = [{ path = %s, sample = 1000 }]
        held-out.size = 100
        stages = [{
          name = far, external {}
          estimate { rollouts = 4, max-tokens = 10, strong-model = nobody/strong, strong-rollouts = 2 }
        }]
        """
            .formatted(file("train.jsonl", 1200, row -> "Say " + row));
    Outcome outcome = command("run", recipe, "--dry-run");
    assertThat(outcome.out().replaceAll(" +", " "))
        .as(outcome.err())
        .contains(
            "ingest 1,200\n",
            "dedupe up to 1,000\n",
            "eval/before up to 149 745 762,880 ",
            "stages/far/estimate up to 900 3,600 36,000 ",
            "stages/far/estimate, strong model up to 900 1,800 18,000 ",
            "stages/far/export up to 900 the run stops here",
            "total 6,890 1,579,760\n",
            "have not been checked");
    assertThat(folder.resolve("run")).doesNotExist();
  }

  @Test
  void refusesWhatTheRunWouldSoonerOrLater() throws IOException {
    for (String fault :
        List.of(
            "stages.main.train.step=1 | unknown key",
            "sources=[{path = missing.jsonl}] | missing.jsonl does not exist",
            "held-out.size=98 | at most 98 problems",
            "model=./no/such/folder | neither a model folder",
            "model=name@http://127.0.0.1:1/v1 | cannot be trained here",
            "stages.main.select=[{method = quota, quotas.deductoin = 5}] | The nearest is deduction")) {
      String[] parts = fault.split(" \\| ");
      command("run", ADAPTIVE, "--dry-run", "--set", parts[0]).assertRefused(parts[1]);
    }
    command("train", ADAPTIVE, "--dry-run").assertRefused("decontam does not exist");
    Files.writeString(Files.createDirectory(folder.resolve("run")).resolve("notes.txt"), "mine");
    command("run", ADAPTIVE, "--dry-run").assertRefused("notes.txt");
  }

  @Test
  void countsParquetByItsFooterAndLargeJsonLinesByTheirLines() throws IOException {
    Path parquet = folder.resolve("train.parquet");
    Path stored = Path.of("../curation/src/test/resources/pyarrow/snappy.parquet");
    Files.copy(stored, parquet);
    String large = file("large.jsonl", 170, row -> "x".repeat(100_000));
    String recipe = "sources = [{ path = %s }]";
    assertThat(json("run", recipe.formatted(large), "--dry-run").at("/steps/0").toString())
        .contains("\"problems\":170,\"exact\":false");
    try (RecordReader rows = RecordReader.open(Location.of(parquet.toString()), List.of())) {
      assertThat(
              json("run", recipe.formatted(ConfigUtil.quoteString(parquet.toString())), "--dry-run")
                  .at("/steps/0")
                  .toString())
          .contains("\"problems\":%d,\"exact\":true".formatted(Iterators.size(rows)));
    }
  }
}
