package whetstone.internal.model.generate;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import com.google.common.math.IntMath;
import whetstone.internal.model.ModelException;
import whetstone.internal.model.Sampling;
import whetstone.internal.model.files.Architecture;
import whetstone.internal.model.torch.Torch;

/** The tensors of generation: the cache, the forward pass, and the drawing of tokens. */
class ModelRunner implements AutoCloseable {
  /** Logits made at once on the CPU. glibc maps a larger block anew each time, which is slow. */
  private static final int CPU_LOGITS = 6 << 20;

  private static final int GPU_LOGITS = 128 << 20;

  private final InferenceModel model;
  private final NDManager memory;

  /** Each layer's keys, then each layer's values; none before the first pass. */
  private final NDList cache = new NDList();

  private int capacity;

  ModelRunner(InferenceModel model) {
    this.model = model;
    this.memory = Torch.scope(model.hardware);
  }

  /** Keys are always in float32: Qwen2's scores are too large for the 8 bits of bfloat16. */
  long bytesInPage() {
    Architecture shape = model.architecture;
    return (long) KvBlockAllocator.TOKENS
        * shape.layers()
        * shape.keyValueHeads()
        * shape.headWidth()
        * (Float.BYTES + (model.scalarType == Torch.BFLOAT16 ? Short.BYTES : Float.BYTES));
  }

  /** Feeds the batch, and returns the hidden states of {@link ForwardBatch#ended}. */
  NDArray advance(NDManager scope, ForwardBatch batch, KvBlockAllocator pages) {
    if (pages.used() > capacity) {
      grow(Math.min(pages.limit(), Math.max(pages.used(), 2 * capacity)));
    }
    return Torch.call(
        scope, "advance", model.weights, model.constants, cache, batch.tensors(scope));
  }

  private void grow(int pages) {
    Architecture shape = model.architecture;
    try (NDManager scope = Torch.scope(model.hardware)) {
      for (int index = 0; index < 2 * shape.layers(); index++) {
        boolean keys = index < shape.layers();
        if (capacity == 0) {
          long[] size =
              keys
                  ? new long[] {
                    pages,
                    shape.keyValueHeads(),
                    shape.headWidth(),
                    KvBlockAllocator.TOKENS,
                    Torch.FLOAT32
                  }
                  : new long[] {
                    pages,
                    shape.keyValueHeads(),
                    KvBlockAllocator.TOKENS,
                    shape.headWidth(),
                    model.scalarType
                  };
          cache.add(Torch.call(memory, "allocate", scope.create(size)));
        } else {
          // One tensor at a time, so that the cache is never in memory twice.
          cache
              .set(index, Torch.call(memory, "enlarge", cache.get(index), scope.create(pages)))
              .close();
        }
        cache.get(index).setName(keys ? "keys[]" : "values[]");
      }
    }
    capacity = pages;
  }

  /** The most tokens that one call of {@link #sample} should draw. */
  int mostDraws() {
    return Math.max(
        1, (model.hardware.gpu() < 0 ? CPU_LOGITS : GPU_LOGITS) / model.architecture.vocabulary());
  }

  /**
   * Draws a token after each of {@code rows} of the hidden states, given numbers in [0, 1) for
   * each.
   */
  long[] sample(NDArray hidden, long[] rows, double[] uniform, Sampling sampling) {
    double[] settings = {
      sampling.temperature(),
      sampling.topK(),
      sampling.topP(),
      IntMath.gcd(model.architecture.vocabulary(), 256)
    };
    try (NDManager scope = Torch.scope(model.hardware)) {
      long[] tokens =
          Torch.call(
                  scope,
                  "sample",
                  model.weights,
                  hidden,
                  scope.create(rows),
                  scope.create(uniform, new Shape(rows.length, uniform.length / rows.length)),
                  scope.create(settings))
              .toLongArray();
      if (tokens[0] < 0) {
        throw new ModelException(
            "The model's logits are not numbers. Its weights are damaged, or training diverged.");
      }
      return tokens;
    }
  }

  /** Frees the cache. */
  void clear() {
    cache.close();
    capacity = 0;
  }

  @Override
  public void close() {
    memory.close();
  }
}
