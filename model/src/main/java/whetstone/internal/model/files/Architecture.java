package whetstone.internal.model.files;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import whetstone.internal.model.ModelException;

/** The dimensions of a decoder, from its {@code config.json}. */
public record Architecture(
    Family family,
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
    SlidingWindow window,
    Rotary rotary) {

  /** Reads {@code config}, and refuses whatever the decoder would compute wrongly. */
  public static Architecture of(String model, JsonNode config) {
    String type = config.path("model_type").asText("unnamed");
    String name = config.path("architectures").path(0).asText(type);
    Family family =
        Family.of(type)
            .filter(known -> name.equals(type) || name.endsWith("ForCausalLM"))
            .orElseThrow(
                () ->
                    new ModelException(
                        "%s is a %s model (%s). Use a causal model of the Llama, Mistral, Qwen2, Qwen3 or OLMo 2 family."
                            .formatted(model, type, name)));
    String activation = config.path("hidden_act").asText("silu");
    refuseIf(!activation.equals("silu"), model, "the activation " + activation);

    refuseIf(config.hasNonNull("quantization_config"), model, "quantised weights");

    Set<String> biased = new HashSet<>();
    if (family == Family.QWEN2) {
      biased.addAll(List.of("q", "k", "v"));
    } else if (family != Family.MISTRAL && config.path("attention_bias").asBoolean()) {
      biased.addAll(List.of("q", "k", "v", "o"));
    }
    if (family == Family.LLAMA && config.path("mlp_bias").asBoolean()) {
      biased.addAll(List.of("gate", "up", "down"));
    }
    int hidden = dimension(model, config, "hidden_size");
    int heads = dimension(model, config, "num_attention_heads");
    int layers = dimension(model, config, "num_hidden_layers");
    int context = dimension(model, config, "max_position_embeddings");
    Rotary rotary = Rotary.of(model, context, config);
    return new Architecture(
        family,
        layers,
        hidden,
        dimension(model, config, "intermediate_size"),
        heads,
        config.path("num_key_value_heads").asInt(heads),
        config.path("head_dim").asInt(family == Family.QWEN3 ? 128 : hidden / heads),
        dimension(model, config, "vocab_size"),
        rotary.context(context),
        config.path("rms_norm_eps").asDouble(family == Family.OLMO2 ? 1e-5 : 1e-6),
        config.path("tie_word_embeddings").asBoolean(),
        biased,
        SlidingWindow.of(model, family, layers, config),
        rotary);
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
      String prefix = "model.layers." + layer + ".";
      String norm = family.normsOutputs() ? "post_feedforward_layernorm" : "input_layernorm";
      shapes.put(prefix + norm + ".weight", new long[] {hidden});
      projection(shapes, prefix + "self_attn.", "q", heads * headWidth, hidden);
      projection(shapes, prefix + "self_attn.", "k", keyValueHeads * headWidth, hidden);
      projection(shapes, prefix + "self_attn.", "v", keyValueHeads * headWidth, hidden);
      projection(shapes, prefix + "self_attn.", "o", hidden, heads * headWidth);
      if (family.normsHeads()) {
        boolean overAllHeads = family == Family.OLMO2;
        shapes.put(
            prefix + "self_attn.q_norm.weight",
            new long[] {(overAllHeads ? heads : 1L) * headWidth});
        shapes.put(
            prefix + "self_attn.k_norm.weight",
            new long[] {(overAllHeads ? keyValueHeads : 1L) * headWidth});
      }
      shapes.put(prefix + "post_attention_layernorm.weight", new long[] {hidden});
      projection(shapes, prefix + "mlp.", "gate", intermediate, hidden);
      projection(shapes, prefix + "mlp.", "up", intermediate, hidden);
      projection(shapes, prefix + "mlp.", "down", hidden, intermediate);
    }
    shapes.put("model.norm.weight", new long[] {hidden});
    if (!tiedHead) {
      shapes.put("lm_head.weight", new long[] {vocabulary, hidden});
    }
    return shapes;
  }

  /** The names and shapes of a LoRA adapter's matrices, two for each projection. */
  public Map<String, long[]> adapter(int rank) {
    Map<String, long[]> shapes = new LinkedHashMap<>();
    weights()
        .forEach(
            (name, shape) -> {
              if (name.endsWith("_proj.weight")) {
                shapes.put(name.replace(".weight", ".lora_a"), new long[] {rank, shape[1]});
                shapes.put(name.replace(".weight", ".lora_b"), new long[] {shape[0], rank});
              }
            });
    return shapes;
  }

  public long parameters() {
    return weights().values().stream().mapToLong(Safetensors::elements).sum();
  }

  private void projection(Map<String, long[]> shapes, String prefix, String name, int out, int in) {
    shapes.put(prefix + name + "_proj.weight", new long[] {out, in});
    if (biased.contains(name)) {
      shapes.put(prefix + name + "_proj.bias", new long[] {out});
    }
  }
}
