package whetstone.internal.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import whetstone.internal.jobs.spark.runtime.SharedSpark;
import whetstone.internal.model.files.ScratchModel;
import whetstone.internal.model.generate.Engine;
import whetstone.internal.report.rollouts.EstimateWarnings;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.ParquetRows;
import whetstone.internal.storage.dataset.RolloutPartition;
import whetstone.internal.storage.dataset.StoredRollout;
import whetstone.internal.storage.dataset.StoredVerdict;
import whetstone.internal.storage.fs.Location;

@ExtendWith(SharedSpark.class)
class StoreTest extends Estimating {
  private List<Location> published() {
    return Location.of(folder + "/a/rollouts/*/rollouts/*/*.parquet").files(any -> false);
  }

  @Test
  void aStoreIsToppedUpRescoredAndShared() throws IOException {
    sums(150);
    assertThat(sample("a", "--rollouts", 2)).containsExactly(300, 0, 300);
    List<JsonNode> first = rollouts("a");
    assertThat(sample("a", "--rollouts", 3)).containsExactly(150, 300, 150);
    assertThat(rollouts("a")).hasSize(450).containsSubsequence(first);
    assertThat(
            Outcome.parse(Files.readString(folder.resolve("a/manifest.json")))
                .at("/findings/tokens")
                .asInt())
        .isEqualTo(rollouts("a").stream().mapToInt(line -> line.get("tokens").asInt()).sum());

    // Another model takes the engine, so that any use of the first would load it again.
    new ScratchModel(1, 16, 16, 2, 128).write(folder.resolve("other"), 1);
    assertThat(
            Outcome.succeed(
                    command(
                        "a",
                        "--model",
                        folder.resolve("other"),
                        "--max-tokens",
                        3,
                        "--rollouts",
                        1))
                .json()
                .at("/rollouts/reused")
                .asInt())
        .isZero();
    int loads = Engine.loads();
    String store = "viewfs://test/mounted" + folder.resolve("a/rollouts");
    assertThat(sample("b", "--rollouts", 3, "--store", store, "--verifier", "label"))
        .containsExactly(0, 450, 450);
    assertThat(rollouts("b"))
        .map(line -> line.get("verifier").asText())
        .hasSize(450)
        .containsOnly("label");
    assertThat(sample("a", "--rollouts", 2, "--verifier-option", "math.strict=true"))
        .containsExactly(0, 300, 300);
    assertThat(Engine.loads()).isEqualTo(loads);
  }

  @Test
  void halfWrittenFilesCostOnlyTheirOwnRollouts() throws IOException {
    sums(3);
    sample("a", "--rollouts", 1);
    for (Location file : published()) {
      byte[] half = Arrays.copyOf(file.bytes(), 100);
      file.write(half);
      file.parent().resolve(".killed.partial").write(half);
    }
    assertThat(sample("a", "--rollouts", 2)).startsWith(6, 0);
    assertThat(new EstimateWarnings(Dataset.open(Location.of(folder + "/a"))).list(null))
        .anyMatch(warning -> warning.contains("could not be read"));
  }

  @Test
  @Timeout(300)
  void aKilledJobGoesOnFromItsStore() throws Exception {
    sums(600);
    List<String> line =
        new ArrayList<>(
            List.of(
                ProcessHandle.current().info().command().orElseThrow(),
                "@../conf/jvm.options",
                "@../.mvn/test-jvm.options",
                "-cp",
                System.getProperty("java.class.path"),
                "whetstone.Whetstone"));
    Stream.of(command("a", "--model", LLAMA, "--max-tokens", 3, "--rollouts", 4))
        .forEach(part -> line.add(part.toString()));
    Process job =
        new ProcessBuilder(line)
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("log").toFile())
            .start();
    try {
      while (job.isAlive() && published().isEmpty()) {
        Thread.sleep(20);
      }
    } finally {
      job.destroyForcibly().waitFor();
    }
    assertThat(folder.resolve("a/manifest.json")).doesNotExist();
    int stored = storedRows();
    assertThat(stored).as(Files.readString(folder.resolve("log"))).isPositive();
    assertThat(sample("a", "--rollouts", 4)).startsWith(600 * 4 - stored, stored);
    assertThat(storedRows()).isEqualTo(600 * 4);
    assertThat(column("a", "rollouts")).containsOnly("4");
  }

  @Test
  void aStoredRolloutThatNeverClosedItsReasoningIsScoredAgain() throws IOException {
    sums(1);
    Path model = folder.resolve("thinker");
    new ScratchModel(1, 16, 16, 2, 128).write(model, 1);
    Files.writeString(model.resolve("chat_template.jinja"), "{{ messages[0].content }}<think>");
    Object[] estimate = command("a", "--model", model, "--max-tokens", 1, "--rollouts", 1);
    String series = Outcome.succeed(estimate).json().at("/rollouts/series").asText();
    RolloutPartition partition =
        new RolloutPartition(Location.of(folder + "/a/rollouts/" + series));
    String prompt = partition.rollouts(partition.tasks().get(0), file -> {}).next().prompt();
    String answer = "\\boxed{%s}".formatted(column("a", "answer").get(0));
    partition.publish(
        "untagged",
        List.of(
            StoredRollout.of(prompt, 1, answer, 1, new int[0], "end", false),
            StoredRollout.of(prompt, 2, "</think>" + answer, 1, new int[0], "end", false)),
        List.of());
    Outcome.succeed(command("a", "--model", model, "--max-tokens", 1, "--rollouts", 3));
    assertThat(column("a", "passes")).containsExactly("1");
    assertThat(rollouts("a"))
        .map(line -> line.get("status").asText())
        .containsExactly("no_answer", "no_answer", "correct");
  }

  private int storedRows() {
    int rows = 0;
    for (Location file : published()) {
      try (ParquetRows<ObjectNode> reader = ParquetRows.asJson(file)) {
        rows += Iterators.size(reader);
      }
    }
    return rows;
  }

  /** The folder is what users have stored, and must never be written again. */
  @Test
  void aStoreOfFormatOneIsStillReused() throws IOException {
    sums(2);
    FileUtils.copyDirectory(
        new File("src/test/resources/format-1/rollouts"), folder.resolve("old").toFile());
    assertThat(sample("a", "--rollouts", 2, "--store", folder.resolve("old"))).startsWith(0, 4);
    RolloutPartition series =
        new RolloutPartition(
            Location.of("src/test/resources/format-1/rollouts/*").files(any -> false).get(0));
    assertThat(Lists.newArrayList(series.verdicts(series.tasks().get(0), file -> {})))
        .map(StoredVerdict::verifier)
        .containsExactly("math", "math", "math", "math");
  }
}
