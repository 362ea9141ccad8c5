package whetstone.internal.model.embed;

import ai.djl.huggingface.tokenizers.HuggingFaceTokenizer;
import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import whetstone.internal.model.files.DType;
import whetstone.internal.model.files.EncoderFiles;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.files.Safetensors;
import whetstone.internal.model.torch.HostTensor;
import whetstone.internal.model.torch.Script;
import whetstone.internal.model.torch.Value;
import whetstone.internal.model.torch.Weights;

/** A sentence encoder in memory. For one thread at a time. */
public final class Encoder implements AutoCloseable {
  private static final int BATCH = 16;

  /** No token is this many characters long on average, so more text would only be cut off. */
  private static final int CHARS_IN_TOKEN = 20;

  private final Script script;
  private final Weights weights;
  private final HuggingFaceTokenizer tokenizer;
  private final int length;
  private final boolean poolsFirstToken;

  public Encoder(EncoderFiles files) {
    length = files.length();
    poolsFirstToken = files.poolsFirstToken();
    JsonNode config = files.config;
    script =
        new Script(
            Map.of(
                "layers",
                config.path("num_hidden_layers").asInt(),
                "heads",
                config.path("num_attention_heads").asInt(),
                "epsilon",
                config.path("layer_norm_eps").asDouble(1e-12)),
            List.of("encoder", "weights"),
            -1);
    try (InputStream in = Files.newInputStream(files.folder.resolve(ModelFiles.TOKENIZER))) {
      tokenizer =
          HuggingFaceTokenizer.newInstance(
              in, Map.of("truncation", "true", "maxLength", "" + length, "padding", "false"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    try {
      Weights zeros =
          Weights.zeros(
              script,
              Maps.transformValues(files.weights, Safetensors.Stored::shape),
              DType.FLOAT32);
      weights = zeros.orClose(() -> zeros.load(files.weights));
    } catch (RuntimeException | Error e) {
      tokenizer.close();
      throw e;
    }
  }

  /** A unit vector for each text. */
  public List<float[]> embed(List<String> texts) {
    List<long[]> tokens =
        texts.stream()
            .map(
                text ->
                    tokenizer
                        .encode(
                            text.substring(0, Math.min(text.length(), length * CHARS_IN_TOKEN)),
                            true,
                            false)
                        .getIds())
            .toList();
    // Texts of like length share a batch, so that little of it is padding.
    List<Integer> order =
        IntStream.range(0, texts.size())
            .boxed()
            .sorted(Comparator.comparing(text -> tokens.get(text).length))
            .toList();
    float[][] vectors = new float[texts.size()][];
    for (List<Integer> batch : Lists.partition(order, BATCH)) {
      float[] flat = run(Lists.transform(batch, tokens::get));
      int width = flat.length / batch.size();
      for (int row = 0; row < batch.size(); row++) {
        vectors[batch.get(row)] = Arrays.copyOfRange(flat, row * width, (row + 1) * width);
      }
    }
    return List.of(vectors);
  }

  private float[] run(List<long[]> rows) {
    int longest = rows.get(rows.size() - 1).length;
    long[] tokens = new long[rows.size() * longest];
    float[] real = new float[tokens.length];
    float[] pooled = new float[tokens.length];
    for (int row = 0; row < rows.size(); row++) {
      int count = rows.get(row).length;
      System.arraycopy(rows.get(row), 0, tokens, row * longest, count);
      Arrays.fill(real, row * longest, row * longest + count, 1);
      Arrays.fill(pooled, row * longest, row * longest + (poolsFirstToken ? 1 : count), 1);
    }
    long[] shape = {rows.size(), longest};
    try (Value vectors =
        script.infer(
            "embed",
            weights,
            new HostTensor(tokens, shape),
            new HostTensor(real, shape),
            new HostTensor(pooled, shape))) {
      return vectors.floats();
    }
  }

  @Override
  public void close() {
    weights.close();
    tokenizer.close();
  }
}
