package whetstone.internal.model.files;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import whetstone.internal.model.ModelException;

/**
 * The files of a sentence-transformers model of the BERT family. Opening them checks that the
 * encoder can run the model.
 */
public final class EncoderFiles {
  private static final String POOLING = "1_Pooling/config.json";
  private static final String SENTENCE_BERT_CONFIG = "sentence_bert_config.json";
  static final List<String> OPTIONAL = List.of(POOLING, SENTENCE_BERT_CONFIG);

  /** The widest vector that Lucene's search takes. */
  private static final int MAX_DIMENSIONS = 1024;

  public final Path folder;
  public final ObjectNode config;
  public final Map<String, Safetensors.TensorLocation> weights;

  private EncoderFiles(String name, Path folder) throws IOException {
    this.folder = folder;
    config = ModelFiles.read(ModelFiles.require(folder, ModelFiles.CONFIG));
    check(name, config);
    ModelFiles.require(folder, ModelFiles.TOKENIZER);
    weights = Safetensors.locate(List.of(ModelFiles.require(folder, ModelFiles.WEIGHTS)), shapes());
  }

  /** Opens a folder, or a hub name, which is downloaded once. */
  public static EncoderFiles open(String model) {
    return open(model, ModelFiles.Downloads.NONE);
  }

  /** Like {@link #open(String)}, and tells {@code downloads} how each download is going. */
  public static EncoderFiles open(String model, ModelFiles.Downloads downloads) {
    try {
      return new EncoderFiles(
          model, ModelFiles.folder(model, downloads, config -> check(model, config), OPTIONAL));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void check(String name, JsonNode config) {
    if (!config.path("model_type").asText().equals("bert")
        || !config.path("hidden_act").asText("gelu").equals("gelu")
        || !config.path("position_embedding_type").asText("absolute").equals("absolute")
        || config.path("hidden_size").asInt() > MAX_DIMENSIONS) {
      throw new ModelException(
          "%s is a %s model. Embeddings need a plain BERT, such as sentence-transformers/all-MiniLM-L6-v2."
              .formatted(name, config.path("model_type").asText("nameless")));
    }
  }

  /** A hash of the weights, the configuration and the tokenizer. */
  public String fingerprint() {
    return ModelFiles.hash(
        Stream.of(
                ModelFiles.CONFIG,
                ModelFiles.TOKENIZER,
                POOLING,
                SENTENCE_BERT_CONFIG,
                ModelFiles.WEIGHTS)
            .map(folder::resolve)
            .filter(Files::exists)
            .toList());
  }

  public Path folder() {
    return folder;
  }

  /** The most tokens of a text that count. */
  public int length() {
    int positions = config.path("max_position_embeddings").asInt();
    return Math.min(
        positions,
        ModelFiles.json(folder, SENTENCE_BERT_CONFIG).path("max_seq_length").asInt(positions));
  }

  /** Whether the embedding is the first token's state, and not the mean of all. */
  public boolean poolsFirstToken() {
    return ModelFiles.json(folder, POOLING).path("pooling_mode_cls_token").asBoolean();
  }

  private Map<String, long[]> shapes() {
    long hidden = config.path("hidden_size").asLong();
    long intermediate = config.path("intermediate_size").asLong();
    Map<String, long[]> shapes = new LinkedHashMap<>();
    shapes.put(
        "embeddings.word_embeddings.weight",
        new long[] {config.path("vocab_size").asLong(), hidden});
    shapes.put(
        "embeddings.position_embeddings.weight",
        new long[] {config.path("max_position_embeddings").asLong(), hidden});
    shapes.put(
        "embeddings.token_type_embeddings.weight",
        new long[] {config.path("type_vocab_size").asLong(2), hidden});
    putWeightAndBias(shapes, "embeddings.LayerNorm", hidden);
    for (int layer = 0; layer < config.path("num_hidden_layers").asInt(); layer++) {
      String prefix = "encoder.layer." + layer + ".";
      for (String part : List.of("self.query", "self.key", "self.value", "output.dense")) {
        putWeightAndBias(shapes, prefix + "attention." + part, hidden, hidden);
      }
      putWeightAndBias(shapes, prefix + "attention.output.LayerNorm", hidden);
      putWeightAndBias(shapes, prefix + "intermediate.dense", intermediate, hidden);
      putWeightAndBias(shapes, prefix + "output.dense", hidden, intermediate);
      putWeightAndBias(shapes, prefix + "output.LayerNorm", hidden);
    }
    return shapes;
  }

  private static void putWeightAndBias(Map<String, long[]> shapes, String name, long... shape) {
    shapes.put(name + ".weight", shape);
    shapes.put(name + ".bias", new long[] {shape[0]});
  }
}
