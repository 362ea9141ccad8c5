package whetstone.internal.model.generate;

import com.google.common.collect.ObjectArrays;
import com.google.common.math.IntMath;
import java.util.Arrays;
import whetstone.internal.model.ModelException;
import whetstone.internal.model.SamplingParams;
import whetstone.internal.model.files.Architecture;
import whetstone.internal.model.files.DType;
import whetstone.internal.model.torch.HostTensor;
import whetstone.internal.model.torch.Script;
import whetstone.internal.model.torch.ScriptValue;

/** Runs generation on the device: it keeps the cache, feeds batches and draws tokens. */
class ModelRunner implements AutoCloseable {
  final BatchLimits limits;

  private final InferenceModel model;
  private ScriptValue cache;

  /** The pages that the cache's tensors have. */
  private int capacity;

  /** A token that was drawn. */
  record Sampled(int token, float logProb) {}

  ModelRunner(InferenceModel model) {
    this.model = model;
    limits = BatchLimits.of(model.architecture, model.placement);
    cache = emptyCache();
  }

  /** Laid out as the generation-*.torchscript of the model's type says. */
  private ScriptValue emptyCache() {
    Architecture shape = model.architecture;
    long heads = shape.keyValueHeads();
    long width = shape.headWidth();
    long tokens = limits.pageTokens();
    long[][] pages =
        model.placement.type() == DType.FLOAT32
            ? new long[][] {{heads, width, tokens}, {heads, tokens, width}}
            : new long[][] {{tokens, 2 * heads, width}};
    Script script = model.script;
    ScriptValue tensors = script.infer("new_cache");
    for (long[] page : pages) {
      script.infer("extend_cache", tensors, shape.layers(), page, HostTensor.PLACEHOLDER).close();
    }
    return tensors;
  }

  /** Feeds the batch, and returns the hidden states of {@link ForwardBatch#ended}. */
  ScriptValue advance(ForwardBatch batch, KvBlockAllocator pages) {
    if (pages.used() > capacity) {
      int grown = Math.min(pages.limit(), Math.max(pages.used(), 2 * capacity));
      model.script.infer("grow_cache", cache, grown).close();
      capacity = grown;
    }
    DType type = model.placement.type();
    Object[] layout = type == DType.FLOAT32 ? batch.float32Arguments() : batch.bfloat16Arguments();
    return model.script.infer(
        "advance_" + type.torchName(),
        ObjectArrays.concat(new Object[] {model.weights, cache}, layout, Object.class));
  }

  /**
   * Draws a token after each of {@code rows} of the hidden states, given numbers in [0, 1) for
   * each. The rows are in order, and may repeat.
   */
  Sampled[] sample(ScriptValue hidden, long[] rows, double[] uniform, SamplingParams sampling) {
    long[] distinct = Arrays.stream(rows).distinct().toArray();
    double[] drawn;
    try (ScriptValue result =
        model.script.infer(
            "sample",
            model.weights,
            hidden,
            HostTensor.vector(distinct),
            HostTensor.vector(
                Arrays.stream(rows).map(row -> Arrays.binarySearch(distinct, row)).toArray()),
            new HostTensor(uniform, rows.length, uniform.length / rows.length),
            sampling.temperature(),
            sampling.topK(),
            sampling.topP(),
            IntMath.gcd(model.architecture.vocabulary(), 256))) {
      drawn = result.doubles();
    }
    Sampled[] tokens = new Sampled[rows.length];
    for (int draw = 0; draw < tokens.length; draw++) {
      tokens[draw] = new Sampled((int) drawn[draw], (float) drawn[rows.length + draw]);
      if (Float.isNaN(tokens[draw].logProb)) {
        throw new ModelException(
            "The model's logits are not numbers. Its weights are damaged, or training diverged.");
      }
    }
    return tokens;
  }

  /** Frees the cache. */
  void clear() {
    cache.close();
    capacity = 0;
    cache = emptyCache();
  }

  @Override
  public void close() {
    cache.close();
  }
}
