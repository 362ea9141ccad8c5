package whetstone.internal.model.files;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Set;

/** Rotary position embedding: plain, linearly scaled, or scaled as in Llama 3.1. */
public record Rotary(double base, String type, JsonNode scaling) {
  static Rotary of(String model, JsonNode config) {
    // transformers 5 moved both rope_theta and rope_scaling into rope_parameters.
    JsonNode scaling =
        config.path(config.hasNonNull("rope_scaling") ? "rope_scaling" : "rope_parameters");
    String type = scaling.path("rope_type").asText(scaling.path("type").asText("default"));
    Architecture.refuseIf(
        !Set.of("default", "linear", "llama3").contains(type), model, type + " position scaling");
    double base =
        config
            .path("rope_parameters")
            .path("rope_theta")
            .asDouble(config.path("rope_theta").asDouble(10_000));
    return new Rotary(base, type, scaling);
  }

  /** Radians per position, for each pair of a head's channels. */
  public float[] frequencies(int headWidth) {
    float[] frequencies = new float[headWidth / 2];
    for (int pair = 0; pair < frequencies.length; pair++) {
      // Rounded to float where transformers rounds, since a far position magnifies the difference.
      frequencies[pair] = (float) scale(1f / (float) Math.pow(base, 2f * pair / headWidth));
    }
    return frequencies;
  }

  private double scale(double frequency) {
    double slowed = frequency / scaling.path("factor").asDouble(1);
    if (!type.equals("llama3")) {
      return type.equals("linear") ? slowed : frequency;
    }
    double turns =
        scaling.path("original_max_position_embeddings").asDouble() * frequency / (2 * Math.PI);
    double low = scaling.path("low_freq_factor").asDouble();
    double high = scaling.path("high_freq_factor").asDouble();
    double kept = Math.max(0, Math.min(1, (turns - low) / (high - low)));
    return kept * frequency + (1 - kept) * slowed;
  }
}
