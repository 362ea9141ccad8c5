package whetstone.internal.model.files;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import whetstone.internal.model.ModelException;

/** The dimensions of a Llama, Qwen2 or Qwen3 decoder, from its {@code config.json}. */
public record Architecture(
    int layers,
    int hidden,
    int intermediate,
    int heads,
    int keyValueHeads,
    int headWidth,
    int vocabulary,
    int context,
    double normEpsilon,
    boolean tiedHead,
    Set<String> biased,
    boolean normedHeads,
    Rotary rotary) {

  private static final Set<String> FAMILIES = Set.of("llama", "qwen2", "qwen3");

  /** Reads {@code config}, and refuses whatever the decoder would compute wrongly. */
  static Architecture of(String model, JsonNode config) {
    String family = config.path("model_type").asText("unnamed");
    String name = config.path("architectures").path(0).asText(family);
    if (!FAMILIES.contains(family) || !(name.equals(family) || name.endsWith("ForCausalLM"))) {
      throw new ModelException(
          "%s is a %s model (%s). Use a causal model of the Llama, Qwen2 or Qwen3 family."
              .formatted(model, family, name));
    }
    String activation = config.path("hidden_act").asText("silu");
    refuseIf(!activation.equals("silu"), model, "the activation " + activation);
    refuseIf(config.path("use_sliding_window").asBoolean(), model, "sliding-window attention");
    refuseIf(config.hasNonNull("quantization_config"), model, "quantised weights");

    Set<String> biased = new HashSet<>();
    if (family.equals("qwen2")) {
      biased.addAll(List.of("q", "k", "v"));
    } else if (config.path("attention_bias").asBoolean()) {
      biased.addAll(List.of("q", "k", "v", "o"));
    }
    if (family.equals("llama") && config.path("mlp_bias").asBoolean()) {
      biased.addAll(List.of("gate", "up", "down"));
    }
    int hidden = dimension(model, config, "hidden_size");
    int heads = dimension(model, config, "num_attention_heads");
    return new Architecture(
        dimension(model, config, "num_hidden_layers"),
        hidden,
        dimension(model, config, "intermediate_size"),
        heads,
        config.path("num_key_value_heads").asInt(heads),
        config.path("head_dim").asInt(family.equals("qwen3") ? 128 : hidden / heads),
        dimension(model, config, "vocab_size"),
        dimension(model, config, "max_position_embeddings"),
        config.path("rms_norm_eps").asDouble(1e-6),
        config.path("tie_word_embeddings").asBoolean(),
        biased,
        family.equals("qwen3"),
        Rotary.of(model, config));
  }

  static void refuseIf(boolean unsupported, String model, String feature) {
    if (unsupported) {
      throw new ModelException("%s uses %s, which Whetstone cannot run.".formatted(model, feature));
    }
  }

  private static int dimension(String model, JsonNode config, String key) {
    if (config.path(key).asInt() <= 0) {
      throw new ModelException("The config.json of %s has no %s.".formatted(model, key));
    }
    return config.path(key).asInt();
  }

  /** Each weight's Hugging Face name and shape. */
  public Map<String, long[]> weights() {
    Map<String, long[]> shapes = new LinkedHashMap<>();
    shapes.put("model.embed_tokens.weight", new long[] {vocabulary, hidden});
    for (int layer = 0; layer < layers; layer++) {
      String at = "model.layers." + layer + ".";
      shapes.put(at + "input_layernorm.weight", new long[] {hidden});
      projection(shapes, at + "self_attn.", "q", heads * headWidth, hidden);
      projection(shapes, at + "self_attn.", "k", keyValueHeads * headWidth, hidden);
      projection(shapes, at + "self_attn.", "v", keyValueHeads * headWidth, hidden);
      projection(shapes, at + "self_attn.", "o", hidden, heads * headWidth);
      if (normedHeads) {
        shapes.put(at + "self_attn.q_norm.weight", new long[] {headWidth});
        shapes.put(at + "self_attn.k_norm.weight", new long[] {headWidth});
      }
      shapes.put(at + "post_attention_layernorm.weight", new long[] {hidden});
      projection(shapes, at + "mlp.", "gate", intermediate, hidden);
      projection(shapes, at + "mlp.", "up", intermediate, hidden);
      projection(shapes, at + "mlp.", "down", hidden, intermediate);
    }
    shapes.put("model.norm.weight", new long[] {hidden});
    if (!tiedHead) {
      shapes.put("lm_head.weight", new long[] {vocabulary, hidden});
    }
    return shapes;
  }

  private void projection(Map<String, long[]> shapes, String at, String name, int out, int in) {
    shapes.put(at + name + "_proj.weight", new long[] {out, in});
    if (biased.contains(name)) {
      shapes.put(at + name + "_proj.bias", new long[] {out});
    }
  }
}
