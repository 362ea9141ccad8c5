package whetstone.internal.model.generate;

import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The tokens of one forward pass. Prompts and responses mix, as each token has its own pages. */
final class ForwardBatch {
  private final List<Piece> pieces = new ArrayList<>();
  private final List<Sequence> ended = new ArrayList<>();
  private final IntStream.Builder wanted = IntStream.builder();
  private int size;
  private int reach;

  private record Piece(Sequence strand, int from, int to) {}

  /** Adds the next {@code count} tokens of a strand that has its pages. */
  void add(Sequence strand, int count) {
    pieces.add(new Piece(strand, strand.cached, strand.cached + count));
    size += count;
    reach = Math.max(reach, strand.reach());
    if (strand.cached + count == strand.size()) {
      ended.add(strand);
      wanted.add(size - 1);
    }
    strand.cached += count;
  }

  int size() {
    return size;
  }

  int reach() {
    return reach;
  }

  /** The strands that it feeds to their end, in the order of their hidden states. */
  List<Sequence> ended() {
    return ended;
  }

  /**
   * The script's arguments. Tokens [size, 4]: id, position, page and slot. Table [size, reach, 2]:
   * each page that a token attends to, and how many of its slots. Last, the tokens that end
   * strands.
   */
  NDList tensors(NDManager scope) {
    int[] tokens = new int[size * 4];
    int[] table = new int[size * reach * 2];
    int row = 0;
    for (Piece piece : pieces) {
      Sequence strand = piece.strand;
      Sequence prompt = strand.prompt;
      List<Integer> ids = strand.tokens();
      for (int index = piece.from; index < piece.to; index++, row++) {
        tokens[4 * row] = ids.get(index);
        tokens[4 * row + 1] = index + (prompt == null ? 0 : prompt.size());
        tokens[4 * row + 2] = strand.pages.get(index / KvBlockAllocator.TOKENS);
        tokens[4 * row + 3] = index % KvBlockAllocator.TOKENS;
        int at = row * reach * 2;
        list(
            table, prompt == null ? at : list(table, at, prompt, prompt.size()), strand, index + 1);
      }
    }
    // Rows cannot be none, even in the middle of a long prompt.
    int[] last = ended.isEmpty() ? new int[1] : wanted.build().toArray();
    return new NDList(
        scope.create(tokens, new Shape(size, 4)),
        scope.create(table, new Shape(size, reach, 2)),
        scope.create(last));
  }

  private static int list(int[] table, int start, Sequence strand, int tokens) {
    int at = start;
    for (int page = 0; page < KvBlockAllocator.holding(tokens); page++) {
      table[at++] = strand.pages.get(page);
      table[at++] = Math.min(KvBlockAllocator.TOKENS, tokens - page * KvBlockAllocator.TOKENS);
    }
    return at;
  }
}
