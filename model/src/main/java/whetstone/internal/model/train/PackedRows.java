package whetstone.internal.model.train;

import com.google.common.primitives.Ints;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * One micro-batch, with next to no padding and no prompt fed twice for its responses.
 *
 * <p>Examples lie end to end in rows, each prompt followed by its responses. A token attends to the
 * earlier tokens of its own part and of its prompt, so the gradient is that of separate sequences.
 */
final class PackedRows {
  /** Attention costs the square of a row's width, so a prompt is repeated to stay within this. */
  private static final int WIDEST_SHARING = 1024;

  private static final int NARROWEST = 32;

  final int rows;
  final int width;

  /** [rows, width, 4]: token, position, part, and the part of its prompt. Part 0 is padding. */
  final long[] packed;

  /** [response tokens, 2]: the flat index of the token that predicts it, and the token itself. */
  final long[] scored;

  /** [response tokens] each: those of its response. */
  final float[] weights;

  final float[] shares;
  final int[] copies;

  private int parts;
  private int targets;

  private PackedRows(List<List<Example>> layout, int width) {
    this.rows = layout.size();
    this.width = width;
    int count =
        layout.stream()
            .flatMap(List::stream)
            .flatMap(example -> example.responses().stream())
            .mapToInt(response -> response.tokens().length)
            .sum();
    packed = new long[rows * width * 4];
    scored = new long[count * 2];
    weights = new float[count];
    shares = new float[count];
    copies = new int[count];
    for (int row = 0; row < rows; row++) {
      int at = row * width;
      for (Example example : layout.get(row)) {
        place(example, at);
        at += example.length();
      }
    }
  }

  /** Micro-batches of at most {@code tokenBudget} tokens, or of one row where that is longer. */
  static List<PackedRows> of(List<Example> examples, int tokenBudget) {
    List<Example> pieces = new ArrayList<>();
    examples.forEach(example -> split(example, Math.min(WIDEST_SHARING, tokenBudget), pieces));
    pieces.sort(Comparator.comparingInt(Example::length).reversed());
    List<PackedRows> batches = new ArrayList<>();
    while (!pieces.isEmpty()) {
      int width = Math.max(NARROWEST, pieces.get(0).length());
      List<List<Example>> layout = new ArrayList<>();
      do {
        layout.add(takeRow(pieces, width));
      } while (!pieces.isEmpty() && (layout.size() + 1) * width <= tokenBudget);
      batches.add(new PackedRows(layout, width));
    }
    return batches;
  }

  /** Clipping bounds a ratio on the side that the weight's sign picks, so signs stay apart. */
  private record Alike(List<Integer> tokens, boolean rewarded) {}

  /** Merges equal responses, and splits the rest into runs that fit {@code widest}. */
  private static void split(Example example, int widest, List<Example> pieces) {
    Map<Alike, Example.Response> merged = new LinkedHashMap<>();
    for (Example.Response response : example.responses()) {
      if (response.tokens().length > 0) {
        merged.merge(
            new Alike(Ints.asList(response.tokens()), response.weight() > 0),
            response,
            Example.Response::plus);
      }
    }
    List<Example.Response> run = new ArrayList<>();
    int length = 0;
    for (Example.Response response : merged.values()) {
      int added = response.tokens().length - 1;
      if (run.isEmpty() || length + added > widest) {
        run = new ArrayList<>();
        pieces.add(new Example(example.prompt(), run));
        length = example.prompt().length;
      }
      run.add(response);
      length += added;
    }
  }

  private static List<Example> takeRow(List<Example> pieces, int width) {
    List<Example> row = new ArrayList<>();
    int free = width;
    for (Iterator<Example> waiting = pieces.iterator(); waiting.hasNext() && free > 0; ) {
      Example piece = waiting.next();
      int length = piece.length();
      if (length <= free) {
        row.add(piece);
        free -= length;
        waiting.remove();
      }
    }
    return row;
  }

  private void place(Example example, int start) {
    int[] prompt = example.prompt();
    int promptPart = ++parts;
    int at = start;
    for (int position = 0; position < prompt.length; position++) {
      put(at++, prompt[position], position, promptPart, promptPart);
    }
    for (Example.Response response : example.responses()) {
      int part = ++parts;
      int[] tokens = response.tokens();
      int predictor = start + prompt.length - 1;
      for (int index = 0; index < tokens.length; index++) {
        scored[2 * targets] = predictor;
        scored[2 * targets + 1] = tokens[index];
        weights[targets] = (float) response.weight();
        shares[targets] = (float) response.share();
        copies[targets++] = response.copies();
        if (index < tokens.length - 1) {
          predictor = at;
          put(at++, tokens[index], prompt.length + index, part, promptPart);
        }
      }
    }
  }

  private void put(int at, int token, int position, int part, int promptPart) {
    packed[4 * at] = token;
    packed[4 * at + 1] = position;
    packed[4 * at + 2] = part;
    packed[4 * at + 3] = promptPart;
  }
}
