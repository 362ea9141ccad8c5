package whetstone.internal.training;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.core.ChatMessage;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Origin;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Settings;
import whetstone.internal.model.train.TrainableModel;
import whetstone.internal.sampling.stats.Posterior;
import whetstone.internal.storage.dataset.ArrowTable;
import whetstone.internal.verify.Scoring;

class SftTrainerTest {
  @TempDir Path folder;

  /** A problem for each of {@code measured}, of which null is one with no estimate. */
  private ArrowTable table(Posterior... measured) throws IOException {
    return new ArrowTable(
        TinyStage.dataset(
            folder,
            measured.length,
            row ->
                new Problem(
                    "id" + row,
                    new Origin(0, row),
                    "",
                    "d",
                    List.of(ChatMessage.user("1+" + row)),
                    "",
                    "math",
                    "3",
                    "" + (1 + row),
                    "{}",
                    measured[row] == null ? null : measured[row].estimate("p", 0, 0),
                    null)));
  }

  private Path train(String name, ArrowTable problems, Map<String, ?> keys) throws IOException {
    Path out = Files.createDirectory(folder.resolve(name));
    try (TrainableModel decoder = Updates.decoder("qwen2");
        MetricsLogger logger = new MetricsLogger(out, "test", (done, detail) -> {})) {
      warmUp(keys).train(decoder, problems, Scoring.DEFAULT, 1, logger);
      decoder.save(out.resolve("model"));
    }
    return out.resolve("model/model.safetensors");
  }

  private static SftTrainer warmUp(Map<String, ?> keys) {
    return Settings.flags(keys)
        .over(
            Settings.flags(
                Map.of(
                    "steps",
                    3,
                    "problems-per-step",
                    2,
                    "learning-rate",
                    0.01,
                    "dataset",
                    "problems")))
        .bind(SftTrainer.class);
  }

  @Test
  void onlyProblemsMeasuredAsHardComeTwice() throws IOException {
    try (ArrowTable problems =
        table(
            new Posterior(0, 8),
            new Posterior(0, 8),
            new Posterior(2, 8),
            null,
            new Posterior(0, 0),
            new Posterior(1, 8))) {
      assertThat(warmUp(Map.of("twice-below", 0.25)).epoch(List.of(1, 2, 3, 4, 5), problems))
          .containsExactly(1, 2, 3, 4, 5, 1, 5);
      assertThat(
              Files.mismatch(
                  train("once", problems, Map.of()),
                  train("twice", problems, Map.of("twice-below", 0.25))))
          .isPositive();
    }
  }

  @Test
  void twiceBelowIsRefusedWithoutPassRates() throws IOException {
    assertThatThrownBy(() -> Settings.parse("steps = 1, twice-below = 0.25").bind(SftTrainer.class))
        .isInstanceOf(InputException.class)
        .hasMessageContaining("twice-below needs pass rates");
    try (ArrowTable problems = table(null, new Posterior(0, 0))) {
      assertThatThrownBy(() -> train("none", problems, Map.of("twice-below", 0.25)))
          .isInstanceOf(InputException.class)
          .hasMessageContaining("none of the warm-up's 2 problems");
    }
  }

  @Test
  void loraChangesOnlyProjectionsAndARestartEndsInTheSameBits() throws IOException {
    try (ArrowTable problems = table(null, null, null);
        TrainableModel untrained = Updates.decoder("qwen2")) {
      Path trained = train("first", problems, Map.of("lora-rank", 2));
      assertThat(train("again", problems, Map.of("lora-rank", 2))).hasSameBinaryContentAs(trained);
      untrained.save(folder.resolve("untrained"));
      Map<String, float[]> before = Updates.tensors(folder.resolve("untrained/model.safetensors"));
      Map<String, float[]> after = Updates.tensors(trained);
      assertThat(after.keySet()).isEqualTo(before.keySet());
      after.forEach(
          (name, values) ->
              assertThat(Arrays.equals(values, before.get(name)))
                  .as(name)
                  .isNotEqualTo(name.endsWith("_proj.weight")));
    }
  }
}
