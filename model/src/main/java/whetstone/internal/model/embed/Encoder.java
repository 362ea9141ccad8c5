package whetstone.internal.model.embed;

import static whetstone.internal.model.torch.NativeResources.closingOnFailure;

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
import whetstone.internal.model.torch.ScriptValue;
import whetstone.internal.model.torch.Weights;

/** Embeds texts with a BERT sentence encoder on the CPU. It is not thread-safe. */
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
    int layers = config.path("num_hidden_layers").asInt();
    int heads = config.path("num_attention_heads").asInt();
    double epsilon = config.path("layer_norm_eps").asDouble(1e-12);
    Map<String, Object> constants = Map.of("layers", layers, "heads", heads, "epsilon", epsilon);
    script = new Script(constants, List.of("encoder", "weights"), -1);
    try (InputStream in = Files.newInputStream(files.folder.resolve(ModelFiles.TOKENIZER))) {
      tokenizer =
          HuggingFaceTokenizer.newInstance(
              in, Map.of("truncation", "true", "maxLength", "" + length, "padding", "false"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    weights = closingOnFailure(() -> load(script, files), tokenizer);
  }

  private static Weights load(Script script, EncoderFiles files) {
    Map<String, long[]> shapes =
        Maps.transformValues(files.weights, Safetensors.TensorLocation::shape);
    Weights weights = Weights.zeros(script, shapes, DType.FLOAT32);
    return weights.orClose(() -> weights.load(files.weights));
  }

  /** A unit vector for each text. */
  public List<float[]> embed(List<String> texts) {
    List<long[]> tokens = texts.stream().map(this::tokenize).toList();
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

  private long[] tokenize(String text) {
    String start = text.substring(0, Math.min(text.length(), length * CHARS_IN_TOKEN));
    return tokenizer.encode(start, true, false).getIds();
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
    try (ScriptValue vectors =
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
