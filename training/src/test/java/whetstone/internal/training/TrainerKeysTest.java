package whetstone.internal.training;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.core.KeySpec;
import whetstone.internal.core.Settings;

/** The recipe keys of {@link GrpoObjective}, {@link OptimizerSettings} and {@link SftTrainer}. */
class TrainerKeysTest {
  @ParameterizedTest
  @CsvSource({
    "trapezoid, 0.05, 1, 0.2", "trapezoid, 0.05, 70, 1", "trapezoid, 0.05, 100, 0.13",
    "constant, 0, 1, 1", "constant, 0, 100, 1", "constant, 1, 50, 0.5",
    "linear, 0, 1, 1", "linear, 0, 100, 0.01", "linear, 0.21, 61, 0.5",
    "cosine, 0.02, 1, 0.5", "cosine, 0.02, 2, 1", "cosine, 0.02, 35, 0.75"
  })
  void schedulesOverAHundredSteps(String schedule, double ramp, int step, double expected) {
    assertThat(
            Settings.flags(Map.of("schedule", schedule, "ramp", ramp, "learning-rate", 1))
                .bind(OptimizerSettings.class)
                .rate(step, 100))
        .isCloseTo(expected, within(1e-9));
  }

  @Test
  void defaultsKeepTheKeysOfFinishedSteps() {
    assertThat(
            Json.tree(
                Settings.flags(Map.of("steps", 800, "learning-rate", 2e-4, "schedule", "trapezoid"))
                    .bind(SftTrainer.class)))
        .hasToString(
            "{\"steps\":800,\"problems_per_step\":32,\"optimiser\":{\"learning_rate\":0.00020,\"micro_batch_tokens\":2048}}");
    assertThat(Json.tree(Settings.NONE.bind(GrpoObjective.class))).isEmpty();
  }

  @Test
  void everyOtherValueChangesAStepsKey() {
    Map<String, Object> others =
        Map.of(
            "schedule",
            "cosine",
            "averaging",
            "sequence",
            "deviation",
            "none",
            "mask-truncated",
            true,
            "micro-batch-tokens",
            9,
            "lora-rank",
            9,
            "mini-batches",
            9,
            "passes",
            9,
            "importance-cap",
            9,
            "save",
            "adapter");
    String usual = Json.tree(Updates.settings(Map.of("lora-rank", 2))).toString();
    for (String key : KeySpec.names(KeySpec.of(GrpoObjective.class, OptimizerSettings.class))) {
      Map<String, Object> keys = new HashMap<>(Map.of("lora-rank", 2));
      keys.put(key, others.getOrDefault(key, 0.3));
      assertThat(Json.tree(Updates.settings(keys)).toString()).as(key).isNotEqualTo(usual);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "averaging, tokens, The nearest is token",
    "deviation, groups, The nearest is group",
    "schedule, cosin, The nearest is cosine",
    "clip-low, 0, must be above 0",
    "kl, -0.1, must be from 0",
    "passes, 0, must be from 1",
    "lora-rank, 100000, to 1024",
    "save, adapter, Set lora-rank too",
    "importance-cap, 0.5, must be 1 or more",
    "lora-alpha, 16, has no effect without lora-rank"
  })
  void wrongValuesAreRefused(String key, String value, String message) {
    assertThatThrownBy(() -> Updates.settings(Map.of(key, value)))
        .isInstanceOf(InputException.class)
        .hasMessageContainingAll(key, message);
  }
}
