package whetstone.internal.model.files;

import static java.util.Objects.requireNonNull;
import static whetstone.internal.core.Key.Stored.ALWAYS;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import whetstone.internal.core.Checked;
import whetstone.internal.core.Help;
import whetstone.internal.core.Key;
import whetstone.internal.core.Settings;

/** Writes a randomly initialised Llama with one token for each byte, for training from nothing. */
public record ScratchModel(
    @Help("Decoder layers.") @Key(name = "layers", min = 1, stored = ALWAYS) int layers,
    @Help("The width of the hidden state.") @Key(name = "hidden", min = 2, stored = ALWAYS)
        int hidden,
    @Help("The width of the MLP. Default: four times hidden.")
        @Key(name = "intermediate", fallback = "0", min = 1, stored = ALWAYS)
        int intermediate,
    @Help("Attention heads.") @Key(name = "heads", min = 1, stored = ALWAYS) int heads,
    @Help("The most tokens in a prompt and its response.")
        @Key(name = "context", fallback = "256", min = 2, stored = ALWAYS)
        int context)
    implements Checked {
  private static final String END = "<|end|>";
  private static final int END_ID = 256;

  public ScratchModel {
    intermediate = intermediate == 0 ? 4 * hidden : intermediate;
  }

  @Override
  public void check(Settings settings) {
    if (hidden % (2L * heads) != 0) {
      throw settings.wrong(
          "hidden",
          "must be a multiple of twice the heads, since rotary positions pair a head's channels.");
    }
  }

  /** Writes the model as a Hugging Face folder, which must be new or empty. */
  public void write(Path folder, long seed) throws IOException {
    write(folder, config(), seed);
  }

  /** The same for any configuration with these tokens. */
  public static void write(Path folder, ObjectNode config, long seed) throws IOException {
    Files.createDirectories(folder);
    Files.writeString(folder.resolve(ModelFiles.CONFIG), config.toPrettyString());
    Files.writeString(folder.resolve(ModelFiles.TOKENIZER), tokenizer());
    ObjectNode settings =
        ModelFiles.JSON
            .createObjectNode()
            .put("tokenizer_class", "PreTrainedTokenizerFast")
            .put("eos_token", END)
            .put("pad_token", END)
            .put(
                "chat_template",
                "{% for message in messages %}{{ message['content'] + (eos_token if message['role'] == 'assistant' else '\\n') }}{% endfor %}");
    Files.writeString(folder.resolve("tokenizer_config.json"), settings.toPrettyString());

    Map<String, long[]> shapes = Architecture.of(folder.toString(), config).weights();
    Random random = new Random(seed);
    double deviation = 0.5 / Math.sqrt(config.path("hidden_size").asDouble());
    Safetensors.write(
        folder.resolve(ModelFiles.WEIGHTS),
        shapes,
        DType.FLOAT32,
        (name, out) -> {
          long[] shape = requireNonNull(shapes.get(name));
          ByteBuffer bytes =
              ByteBuffer.allocate(Math.toIntExact(Safetensors.elements(shape) * Float.BYTES))
                  .order(ByteOrder.LITTLE_ENDIAN);
          while (bytes.hasRemaining()) {
            bytes.putFloat(shape.length == 1 ? 1 : (float) (deviation * random.nextGaussian()));
          }
          out.write(bytes.flip());
        });
  }

  public ObjectNode config() {
    ObjectNode config = ModelFiles.JSON.createObjectNode();
    config.putArray("architectures").add("LlamaForCausalLM");
    return config
        .put("model_type", "llama")
        .put("num_hidden_layers", layers)
        .put("hidden_size", hidden)
        .put("intermediate_size", intermediate)
        .put("num_attention_heads", heads)
        .put("num_key_value_heads", heads)
        .put("vocab_size", END_ID + 1)
        .put("max_position_embeddings", context)
        .put("rms_norm_eps", 1e-6)
        .put("rope_theta", 1000.0)
        .put("tie_word_embeddings", false)
        .putNull("bos_token_id")
        .put("eos_token_id", END_ID);
  }

  private static String tokenizer() {
    // Byte-level vocabularies spell each unprintable byte as the next code point from 256.
    ObjectNode vocabulary = ModelFiles.JSON.createObjectNode();
    int standIn = 256;
    for (int value = 0; value < 256; value++) {
      boolean printable = (value > 32 && value < 127) || (value > 160 && value != 173);
      vocabulary.put(Character.toString(printable ? value : standIn++), value);
    }
    String bytes =
        "{\"type\": \"ByteLevel\", \"add_prefix_space\": false, \"trim_offsets\": false, \"use_regex\": false}";
    return """
        {"version": "1.0",
         "added_tokens": [{"id": %d, "content": "%s", "special": true, "single_word": false,
                           "lstrip": false, "rstrip": false, "normalized": false}],
         "pre_tokenizer": %s,
         "decoder": %s,
         "model": {"type": "BPE", "vocab": %s, "merges": []}}
        """
        .formatted(END_ID, END, bytes, bytes, vocabulary);
  }
}
