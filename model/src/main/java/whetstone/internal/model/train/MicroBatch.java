package whetstone.internal.model.train;

import com.google.common.primitives.Longs;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import whetstone.internal.model.torch.HostTensor;
import whetstone.internal.model.train.TrainingExample.Response;

/**
 * The tokens of one forward and backward pass, with no prompt fed twice for its responses.
 *
 * <p>Examples lie end to end, each prompt followed by its responses. A token attends to the earlier
 * tokens of its own part and of its prompt, so the gradient is that of separate sequences.
 *
 * <p>Attention learns of the parts in one of two ways. Usually each part is a causal sequence whose
 * keys are its prompt's and its own, which is how flash attention takes them. But a CPU is faster
 * on many short examples when they lie in rows of equal width, with a small mask.
 */
final class MicroBatch {
  /** Attention under a mask costs the square of a row's width. */
  private static final int WIDEST_ROW = 1024;

  private static final int NARROWEST_ROW = 32;

  /** Each response gets a copy of its prompt's keys. This many copied keys count as one token. */
  private static final int KEYS_IN_TOKEN = 4;

  /** In the order of their tokens in the results. */
  final List<Response> responses = new ArrayList<>();

  private final int rows;
  private final int width;
  private final boolean masked;

  /** [rows, width, 4]: token, position, part, and the part of its prompt. Part 0 is padding. */
  private final long[] packed;

  /** [response tokens, 2]: the flat index of the token that predicts it, and the token itself. */
  private final long[] scored;

  // For each part: how many tokens it has, and how many it attends to.
  private final List<Long> queries = new ArrayList<>();
  private final List<Long> keys = new ArrayList<>();

  /** The flat indices of the tokens that each part attends to, one part after another. */
  private final int[] context;

  private int targets;

  private MicroBatch(List<List<TrainingExample>> layout, int width, boolean masked) {
    this.rows = layout.size();
    this.width = width;
    this.masked = masked;
    packed = new long[rows * width * 4];
    int responseTokens =
        layout.stream().flatMap(List::stream).mapToInt(TrainingExample::responseTokens).sum();
    scored = new long[2 * responseTokens];
    IntStream.Builder attended = IntStream.builder();
    for (int row = 0; row < rows; row++) {
      int at = row * width;
      for (TrainingExample example : layout.get(row)) {
        place(example, at, attended);
        at += example.length();
      }
    }
    context = attended.build().toArray();
  }

  /**
   * Micro-batches of at most {@code tokenBudget} tokens, or of one sequence where that is longer.
   *
   * @param inRows whether short examples go in rows with a mask
   */
  static List<MicroBatch> of(List<TrainingExample> examples, int tokenBudget, boolean inRows) {
    List<TrainingExample> pieces = new ArrayList<>();
    int pieceBudget = inRows ? Math.min(WIDEST_ROW, tokenBudget) : tokenBudget;
    examples.forEach(example -> split(example, pieceBudget, inRows, pieces));
    pieces.sort(Comparator.comparingInt((TrainingExample piece) -> cost(piece, inRows)).reversed());
    List<MicroBatch> batches = new ArrayList<>();
    while (!pieces.isEmpty()) {
      int longest = cost(pieces.get(0), inRows);
      if (inRows && longest <= WIDEST_ROW) {
        int width = Math.max(NARROWEST_ROW, longest);
        List<List<TrainingExample>> layout = new ArrayList<>();
        do {
          layout.add(takeRow(pieces, width, true));
        } while (!pieces.isEmpty() && (layout.size() + 1) * width <= tokenBudget);
        batches.add(new MicroBatch(layout, width, true));
      } else {
        List<TrainingExample> row = takeRow(pieces, Math.max(tokenBudget, longest), false);
        batches.add(
            new MicroBatch(
                List.of(row), row.stream().mapToInt(TrainingExample::length).sum(), false));
      }
    }
    return batches;
  }

  /** How much of a token budget it takes. */
  private static int cost(TrainingExample example, boolean masked) {
    long copied = masked ? 0 : (long) example.prompt().length * example.responses().size();
    return (int) Math.max(example.length(), copied / KEYS_IN_TOKEN);
  }

  /** Splits an example's responses into runs that fit {@code budget} with their prompt. */
  private static void split(
      TrainingExample example, int budget, boolean masked, List<TrainingExample> pieces) {
    List<Response> all = example.responses();
    int first = 0;
    for (int end = 1; end <= all.size(); end++) {
      if (end == all.size()
          || cost(new TrainingExample(example.prompt(), all.subList(first, end + 1)), masked)
              > budget) {
        pieces.add(new TrainingExample(example.prompt(), all.subList(first, end)));
        first = end;
      }
    }
  }

  private static List<TrainingExample> takeRow(
      List<TrainingExample> pieces, int budget, boolean masked) {
    List<TrainingExample> row = new ArrayList<>();
    int free = budget;
    for (Iterator<TrainingExample> waiting = pieces.iterator(); waiting.hasNext() && free > 0; ) {
      TrainingExample piece = waiting.next();
      int cost = cost(piece, masked);
      if (cost <= free) {
        row.add(piece);
        free -= cost;
        waiting.remove();
      }
    }
    return row;
  }

  private void place(TrainingExample example, int start, IntStream.Builder attended) {
    int[] prompt = example.prompt();
    int promptPart = queries.size() + 1;
    int at = start;
    for (int position = 0; position < prompt.length; position++) {
      put(at++, prompt[position], position, promptPart);
    }
    endPart(start, start, start, at, attended);
    for (Response response : example.responses()) {
      responses.add(response);
      int[] tokens = response.tokens();
      int first = at;
      int predictor = start + prompt.length - 1;
      for (int index = 0; index < tokens.length; index++) {
        scored[2 * targets] = predictor;
        scored[2 * targets++ + 1] = tokens[index];
        if (index < tokens.length - 1) {
          predictor = at;
          put(at++, tokens[index], prompt.length + index, promptPart);
        }
      }
      endPart(start, start + prompt.length, first, at, attended);
    }
  }

  private void put(int at, int token, int position, int promptPart) {
    packed[4 * at] = token;
    packed[4 * at + 1] = position;
    packed[4 * at + 2] = queries.size() + 1L;
    packed[4 * at + 3] = promptPart;
  }

  /** A response of one token is only predicted, and so makes no part. */
  private void endPart(
      int promptStart, int promptEnd, int start, int end, IntStream.Builder attended) {
    if (end > start) {
      queries.add((long) end - start);
      keys.add((long) end - start + promptEnd - promptStart);
      if (!masked) {
        IntStream.concat(IntStream.range(promptStart, promptEnd), IntStream.range(start, end))
            .forEach(attended);
      }
    }
  }

  /** The tokens that it feeds, padding included. */
  int tokens() {
    return rows * width;
  }

  int scoredTokens() {
    return targets;
  }

  /** The scripts' argument {@code batch}. */
  List<HostTensor> tensors() {
    HostTensor tokens = new HostTensor(packed, rows, width, 4);
    HostTensor wanted = new HostTensor(scored, targets, 2);
    return masked
        ? List.of(tokens, wanted)
        : List.of(tokens, wanted, HostTensor.vector(context), HostTensor.starts(queries(), keys()));
  }

  /** Empty for rows with a mask, as {@link #keys} is. */
  long[] queries() {
    return masked ? new long[0] : Longs.toArray(queries);
  }

  long[] keys() {
    return masked ? new long[0] : Longs.toArray(keys);
  }
}
