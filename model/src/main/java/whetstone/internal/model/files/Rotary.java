package whetstone.internal.model.files;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Set;

/**
 * The settings of a rotary position embedding (RoPE): plain, or scaled linearly, as in Llama 3.1,
 * or by YaRN (arXiv 2309.00071).
 *
 * @param factor how many times slower the slowest channels turn
 * @param trainedContext the model's context before it was scaled
 */
public record Rotary(
    double base, String type, double factor, int trainedContext, JsonNode scaling) {
  static Rotary of(String model, int context, JsonNode config) {
    // transformers 5 moved both rope_theta and rope_scaling into rope_parameters.
    JsonNode scaling =
        config.path(config.hasNonNull("rope_scaling") ? "rope_scaling" : "rope_parameters");
    String type = scaling.path("rope_type").asText(scaling.path("type").asText("default"));
    Architecture.refuseIf(
        !Set.of("default", "linear", "llama3", "yarn").contains(type),
        model,
        type + " position scaling");
    double partial =
        scaling
            .path("partial_rotary_factor")
            .asDouble(config.path("partial_rotary_factor").asDouble(1));
    Architecture.refuseIf(partial != 1, model, "rotary positions on part of each head");
    double base =
        scaling
            .path("rope_theta")
            .asDouble(
                config
                    .path("rope_parameters")
                    .path("rope_theta")
                    .asDouble(config.path("rope_theta").asDouble(10_000)));
    int trained =
        config
            .path("original_max_position_embeddings")
            .asInt(scaling.path("original_max_position_embeddings").asInt(context));
    return new Rotary(
        base, type, scaling.path("factor").asDouble((double) context / trained), trained, scaling);
  }

  /**
   * The context length. Qwen's instructions add YaRN without raising the stated one, so the scaled
   * length counts too.
   */
  int context(int stated) {
    return type.equals("yarn") ? Math.max(stated, (int) (trainedContext * factor)) : stated;
  }

  /** What multiplies the rotated queries and keys. */
  public double attentionFactor() {
    if (!type.equals("yarn")) {
      return 1;
    }
    double mscale = scaling.path("mscale").asDouble();
    double mscaleAllDim = scaling.path("mscale_all_dim").asDouble();
    return scaling
        .path("attention_factor")
        .asDouble(
            mscale != 0 && mscaleAllDim != 0
                ? yarnScale(mscale) / yarnScale(mscaleAllDim)
                : yarnScale(1));
  }

  private double yarnScale(double weight) {
    return 1 + 0.1 * weight * Math.log(Math.max(1, factor));
  }

  /** Radians per position, for each pair of a head's channels. */
  public float[] frequencies(int headWidth) {
    float[] frequencies = new float[headWidth / 2];
    for (int pair = 0; pair < frequencies.length; pair++) {
      // Rounded to float where transformers rounds, since a far position magnifies the difference.
      double plain = 1f / (float) Math.pow(base, 2f * pair / headWidth);
      double kept = Math.max(0, Math.min(1, unscaledShare(pair, headWidth, plain)));
      frequencies[pair] = (float) (kept * plain + (1 - kept) * plain / factor);
    }
    return frequencies;
  }

  /** Fast channels keep their frequency, slow ones are scaled, and those between get a mixture. */
  private double unscaledShare(int pair, int headWidth, double frequency) {
    return switch (type) {
      case "linear" -> 0;
      case "llama3" -> {
        double low = scaling.path("low_freq_factor").asDouble();
        double high = scaling.path("high_freq_factor").asDouble();
        yield (trainedContext * frequency / (2 * Math.PI) - low) / (high - low);
      }
      case "yarn" -> {
        boolean truncate = scaling.path("truncate").asBoolean(true);
        double fast = pairWithRotations(scaling.path("beta_fast").asDouble(32), headWidth);
        double slow = pairWithRotations(scaling.path("beta_slow").asDouble(1), headWidth);
        double first = Math.max(0, truncate ? Math.floor(fast) : fast);
        double last = Math.min(headWidth - 1, truncate ? Math.ceil(slow) : slow);
        yield 1 - (pair - first) / (last == first ? 0.001 : last - first);
      }
      default -> 1;
    };
  }

  /** The pair of channels that goes round {@code turns} times in the trained context. */
  private double pairWithRotations(double turns, int headWidth) {
    return headWidth / 2.0 * Math.log(trainedContext / (2 * Math.PI * turns)) / Math.log(base);
  }
}
