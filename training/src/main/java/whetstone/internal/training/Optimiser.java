package whetstone.internal.training;

import com.fasterxml.jackson.annotation.JsonValue;
import com.google.common.collect.ImmutableMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import whetstone.internal.curation.Hashes;
import whetstone.internal.curation.Settings;
import whetstone.internal.model.train.SaveFormat;
import whetstone.internal.model.train.TrainingEngine;

/**
 * How updates are made.
 *
 * @param microBatchTokens bounds memory, and does not change the gradient; 0 to choose by the
 *     device
 * @param ramp the share of the steps over which the rate rises
 * @param loraRank 0 to train every weight
 */
public record Optimiser(
    double learningRate,
    int microBatchTokens,
    Schedule schedule,
    double ramp,
    double weightDecay,
    double maxGradientNorm,
    int loraRank,
    double loraAlpha,
    SaveFormat save) {
  public static final List<String> KEYS =
      List.of(
          "learning-rate",
          "micro-batch-tokens",
          "schedule",
          "ramp",
          "weight-decay",
          "max-gradient-norm",
          "lora-rank",
          "lora-alpha",
          "save");

  private static final int LARGEST_RANK = 1024;

  /** Stands in a step's key for a micro-batch that the device decides. */
  private static final int UNSET_MICRO_BATCH = 2048;

  /** What the rate does after it has risen. */
  public enum Schedule {
    /** Holds, and falls to a tenth over the last 30% of the steps. */
    TRAPEZOID,
    CONSTANT,
    /** Falls in a line, to reach 0 just after the last step. */
    LINEAR,
    /** The same along half a cosine. */
    COSINE
  }

  static Optimiser of(Settings settings, double defaultRate) {
    int rank = settings.count("lora-rank", 0, 0);
    if (rank > LARGEST_RANK) {
      throw settings.wrong(
          "lora-rank",
          "must be at most %d, not %d. With 0, every weight is trained."
              .formatted(LARGEST_RANK, rank));
    }
    if (settings.has("lora-alpha") && !settings.has("lora-rank")) {
      throw settings.wrong("lora-alpha", "does nothing without lora-rank. Set that too.");
    }
    SaveFormat save = settings.choice("save", SaveFormat.FLOAT32);
    if (save == SaveFormat.ADAPTER && rank == 0) {
      throw settings.wrong("save", "is adapter, but every weight is trained. Set lora-rank too.");
    }
    return new Optimiser(
        settings.positive("learning-rate", 1, defaultRate),
        settings.count("micro-batch-tokens", 1, 0),
        settings.choice("schedule", Schedule.TRAPEZOID),
        settings.number("ramp", 0, 1, 0.05),
        settings.number("weight-decay", 0, 1, 0),
        settings.positive("max-gradient-norm", 1e6, 1),
        rank,
        rank == 0 ? 0 : settings.positive("lora-alpha", 1e6, rank),
        save);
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

  /** For a step's key, which must not change while the later settings are at their defaults. */
  @JsonValue
  Map<String, Object> key() {
    Map<String, Object> key = new LinkedHashMap<>();
    key.put("learning_rate", learningRate);
    key.put("micro_batch_tokens", microBatchTokens == 0 ? UNSET_MICRO_BATCH : microBatchTokens);
    key.putAll(Defaults.changed(later(), of(Settings.flags(Map.of()), 1).later()));
    return key;
  }

  private Map<String, Object> later() {
    return ImmutableMap.of(
        "schedule",
        schedule,
        "ramp",
        ramp,
        "weight_decay",
        weightDecay,
        "max_gradient_norm",
        maxGradientNorm,
        "lora_rank",
        loraRank,
        "lora_alpha",
        loraAlpha,
        "save",
        save);
  }
}
