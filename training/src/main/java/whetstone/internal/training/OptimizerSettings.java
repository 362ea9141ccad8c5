package whetstone.internal.training;

import static whetstone.internal.core.Key.Stored.ALWAYS;

import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Checked;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Help;
import whetstone.internal.core.Key;
import whetstone.internal.core.Settings;
import whetstone.internal.core.StoredSettings;
import whetstone.internal.model.train.SaveFormat;
import whetstone.internal.model.train.TrainingEngine;

/** The settings of AdamW, of its learning-rate schedule, and of LoRA. */
public record OptimizerSettings(
    @Help("The peak learning rate.")
        @Key(name = "learning-rate", fallback = "1e-6", max = 1, positive = true, stored = ALWAYS)
        double learningRate,
    @Help(
            "Tokens in one forward and backward pass. It bounds memory, and does not change the gradient. Default: by device.")
        @Key(name = "micro-batch-tokens", fallback = "0", min = 1, stored = ALWAYS)
        int microBatchTokens,
    @Help("What the rate does after it has risen.") @Key(name = "schedule", fallback = "trapezoid")
        LrSchedule schedule,
    @Help("The share of the steps over which the rate rises.")
        @Key(name = "ramp", fallback = "0.05", max = 1)
        double ramp,
    @Help("AdamW's weight decay.") @Key(name = "weight-decay", fallback = "0", max = 1)
        double weightDecay,
    @Help("The norm that gradients are clipped to.")
        @Key(name = "max-gradient-norm", fallback = "1", max = 1e6, positive = true)
        double maxGradientNorm,
    @Help("The rank of LoRA adapters, or 0 to train every weight.")
        @Key(name = "lora-rank", fallback = "0", max = 1024)
        int loraRank,
    @Help("LoRA's alpha. Default: the rank.")
        @Key(name = "lora-alpha", fallback = "0", max = 1e6, positive = true, needs = "lora-rank")
        double loraAlpha,
    @Help("What the checkpoint holds.") @Key(name = "save", fallback = "float32") SaveFormat save)
    implements Checked {

  /** The value in a step's key when the device decides the micro-batch size. */
  public static final int UNSET_MICRO_BATCH = 2048;

  /** How the learning rate changes after its warm-up. */
  public enum LrSchedule {
    /** Holds, and falls to a tenth over the last 30% of the steps. */
    TRAPEZOID,
    CONSTANT,
    /** Falls in a line, to reach 0 just after the last step. */
    LINEAR,
    /** The same along half a cosine. */
    COSINE
  }

  public OptimizerSettings {
    loraAlpha = loraRank == 0 || loraAlpha == 0 ? loraRank : loraAlpha;
  }

  @Override
  public void check(Settings settings) {
    if (save == SaveFormat.ADAPTER && loraRank == 0) {
      throw settings.wrong("save", "is adapter, but every weight is trained. Set lora-rank too.");
    }
  }

  /** The rate at {@code step}, from 1 to {@code steps}. */
  double rate(int step, int steps) {
    double peak = Math.max(1, ramp * steps);
    double past = Math.max(0, step - peak) / (steps + 1 - peak);
    double falling =
        switch (schedule) {
          case TRAPEZOID -> Math.min(1, 0.1 + 0.9 * (steps - step + 1) / (0.3 * steps));
          case CONSTANT -> 1;
          case LINEAR -> 1 - past;
          case COSINE -> (1 + Math.cos(Math.PI * past)) / 2;
        };
    return learningRate * Math.min(step / peak, falling);
  }

  /**
   * The last of {@code steps} steps before the rate starts to fall; 0 if it falls from the peak on.
   */
  int lastSteadyStep(int steps) {
    return switch (schedule) {
      case CONSTANT -> steps;
      case TRAPEZOID -> (int) Math.min(steps, 7L * steps / 10 + 1);
      case LINEAR, COSINE -> 0;
    };
  }

  /**
   * These settings with the schedule and the ramp that {@code stored} has, which a step recorded.
   */
  OptimizerSettings scheduledAs(JsonNode stored) {
    OptimizerSettings defaults = Settings.NONE.bind(OptimizerSettings.class);
    return new OptimizerSettings(
        learningRate,
        microBatchTokens,
        LrSchedule.valueOf(stored.path("schedule").asText(defaults.schedule.name())),
        stored.path("ramp").asDouble(defaults.ramp),
        weightDecay,
        maxGradientNorm,
        loraRank,
        loraAlpha,
        save);
  }

  public TrainingEngine.Options options(boolean keepsReference, long seed) {
    return new TrainingEngine.Options(
        microBatchTokens,
        weightDecay,
        maxGradientNorm,
        loraRank,
        loraAlpha,
        keepsReference,
        Hashes.seed(seed, "adapters"));
  }

  @JsonValue
  Map<String, @Nullable Object> stored() {
    Map<String, @Nullable Object> stored = StoredSettings.of(this);
    stored.replace("micro_batch_tokens", 0, UNSET_MICRO_BATCH);
    return stored;
  }
}
