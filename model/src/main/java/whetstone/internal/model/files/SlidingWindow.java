package whetstone.internal.model.files;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Says which layers use sliding-window attention, and so see only the latest tokens.
 *
 * @param tokens how many such a layer sees, the query's own included; 0 if there is no such layer
 * @param layers whether each layer slides
 */
public record SlidingWindow(int tokens, List<Boolean> layers) {
  // The defaults of transformers' configurations.
  private static final int DEFAULT_TOKENS = 4096;
  private static final int DEFAULT_FULL_LAYERS = 28;

  static SlidingWindow of(String model, Family family, int layerCount, JsonNode config) {
    boolean qwen = family == Family.QWEN2 || family == Family.QWEN3;
    boolean enabled =
        qwen ? config.path("use_sliding_window").asBoolean() : family == Family.MISTRAL;
    int size = config.has("sliding_window") ? config.get("sliding_window").asInt() : DEFAULT_TOKENS;
    JsonNode types = config.path("layer_types");
    for (JsonNode type : types) {
      Architecture.refuseIf(
          !type.asText().matches("(full|sliding)_attention"), model, type.asText());
    }
    int firstSliding = qwen ? config.path("max_window_layers").asInt(DEFAULT_FULL_LAYERS) : 0;
    boolean listed = qwen && types.isArray();
    List<Boolean> layers =
        IntStream.range(0, layerCount)
            .mapToObj(
                layer ->
                    enabled
                        && size > 0
                        && (listed
                            ? types.path(layer).asText().equals("sliding_attention")
                            : layer >= firstSliding))
            .toList();
    return new SlidingWindow(layers.contains(true) ? size : 0, layers);
  }
}
