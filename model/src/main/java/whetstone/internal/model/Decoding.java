package whetstone.internal.model;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import java.util.Arrays;
import java.util.List;

/**
 * The key-value cache and next logits of one batch. Rows are padded on the left to end together.
 */
final class Decoding implements AutoCloseable {
  private final Decoder decoder;
  private final NDManager memory = Torch.scope();

  /** Keys and values by turns, each [rows, key-value heads, slots, head width]. */
  private final NDList cache = new NDList();

  /** Each row's first slot that is not padding. */
  private long[] starts;

  private int filled;

  /** [rows, vocabulary] */
  private NDArray logits;

  /** Feeds the prompts, one a row. */
  Decoding(Decoder decoder, List<int[]> prompts) {
    this.decoder = decoder;
    Architecture model = decoder.architecture();
    int width = prompts.stream().mapToInt(prompt -> prompt.length).max().orElseThrow();
    starts = prompts.stream().mapToLong(prompt -> width - prompt.length).toArray();
    long[] tokens = new long[prompts.size() * width];
    for (int row = 0; row < prompts.size(); row++) {
      int[] prompt = prompts.get(row);
      for (int index = 0; index < prompt.length; index++) {
        tokens[(row + 1) * width - prompt.length + index] = prompt[index];
      }
    }
    NDArray size =
        memory.create(new long[] {prompts.size(), model.keyValueHeads(), width, model.headWidth()});
    for (int index = 0; index < 2 * model.layers(); index++) {
      cache.add(cached(Torch.call(memory, "allocate", size)));
    }
    logits = advance(tokens, width);
  }

  int rows() {
    return starts.length;
  }

  /** The next token's logits, row after row. */
  float[] logits() {
    return logits.toFloatArray();
  }

  /** Draws a token from each of {@code rows}, given a number in [0, 1) for each. */
  long[] sample(long[] rows, float[] uniform, Sampling sampling) {
    try (NDManager scope = Torch.scope()) {
      return Torch.call(
              scope,
              "sample",
              logits,
              scope.create(rows),
              scope.create(uniform),
              scope.create(sampling.temperature()),
              scope.create(sampling.topP()))
          .toLongArray();
    }
  }

  /** Keeps only {@code rows}, which may repeat, with room for {@code room} more tokens in each. */
  void regroup(long[] rows, int room) {
    try (NDManager scope = Torch.scope()) {
      NDList layout = new NDList(scope.create(rows), scope.create(filled + room));
      for (int index = 0; index < cache.size(); index++) {
        try (NDArray old = cache.get(index)) {
          old.setName("");
          cache.set(index, cached(Torch.call(memory, "regroup", old, layout)));
        }
      }
    }
    long[] before = starts;
    starts = Arrays.stream(rows).map(row -> before[(int) row]).toArray();
  }

  /** Appends a token to each of {@code rows}. Other rows get filler, and must not be used again. */
  void feed(long[] rows, long[] tokens) {
    long[] column = new long[rows()];
    for (int index = 0; index < rows.length; index++) {
      column[(int) rows[index]] = tokens[index];
    }
    logits.close();
    logits = advance(column, 1);
  }

  private NDArray advance(long[] tokens, int width) {
    try (NDManager scope = Torch.scope()) {
      NDArray input = scope.create(tokens, new Shape(rows(), width));
      NDArray next =
          Torch.call(
              memory,
              "advance",
              decoder.arguments(),
              cache,
              input,
              scope.create(starts),
              scope.create(filled));
      filled += width;
      return next;
    }
  }

  private static NDArray cached(NDArray tensor) {
    tensor.setName("cache[]");
    return tensor;
  }

  @Override
  public void close() {
    memory.close();
  }
}
