package whetstone.internal.model.generate;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import whetstone.internal.model.torch.HostTensor;

/** The tokens of one forward pass. Prompts and responses mix, as each token has its own pages. */
final class ForwardBatch {
  private final BatchLimits limits;
  private final List<Piece> pieces = new ArrayList<>();
  private final List<Sequence> ended = new ArrayList<>();
  private int size;
  private int reach;

  /** The tokens of a sequence from {@code from} up to {@code to}. */
  private record Piece(Sequence sequence, int from, int to) {
    int count() {
      return to - from;
    }

    /** Tokens that come before the sequence's first. */
    int offset() {
      return sequence.prompt == null ? 0 : sequence.prompt.size();
    }
  }

  /** Hears of the pages that a token attends to, in order. */
  private interface PageVisitor {
    void visit(int number, int page, int filled);
  }

  ForwardBatch(BatchLimits limits) {
    this.limits = limits;
  }

  /** Adds the next {@code count} tokens of a sequence that has its pages. */
  void add(Sequence sequence, int count) {
    pieces.add(new Piece(sequence, sequence.cached, sequence.cached + count));
    size += count;
    reach = Math.max(reach, limits.reach(sequence));
    sequence.cached += count;
    if (sequence.cached == sequence.size()) {
      ended.add(sequence);
    }
  }

  int size() {
    return size;
  }

  int sequences() {
    return pieces.size();
  }

  /** The most pages that one of its tokens attends to. */
  int reach() {
    return reach;
  }

  /** The sequences that it feeds to their end, in the order of their hidden states. */
  List<Sequence> ended() {
    return ended;
  }

  /**
   * The arguments of {@code advance_float32}. Tokens [size, 4]: id, position, page and slot. Table
   * [size, reach, 2]: each page that a token attends to, and how many of its slots. Last, the
   * tokens that end sequences.
   */
  Object[] float32Arguments() {
    int[] tokens = new int[size * 4];
    int[] table = new int[size * reach * 2];
    int[] lastRows = new int[pieces.size()];
    int row = 0;
    for (int number = 0; number < pieces.size(); number++) {
      Piece piece = pieces.get(number);
      for (int index = piece.from; index < piece.to; index++, row++) {
        tokens[4 * row] = piece.sequence.token(index);
        tokens[4 * row + 1] = piece.offset() + index;
        tokens[4 * row + 2] = piece.sequence.pages.get(index / limits.pageTokens());
        tokens[4 * row + 3] = index % limits.pageTokens();
        int start = row * reach * 2;
        visit(
            piece.sequence,
            index + 1,
            (entry, page, filled) -> {
              table[start + 2 * entry] = page;
              table[start + 2 * entry + 1] = filled;
            });
      }
      lastRows[number] = row - 1;
    }
    return new Object[] {
      new HostTensor(tokens, size, 4), new HostTensor(table, size, reach, 2), wanted(lastRows)
    };
  }

  /**
   * The arguments of {@code advance_bfloat16}, where a slot is numbered across all pages.
   *
   * <ul>
   *   <li>Tokens [3, size]: id, position and slot. Those that are alone of their sequence come
   *       first.
   *   <li>The tokens that end sequences, and how many tokens are alone.
   *   <li>For those, a table [2, pages, tokens]: the first slot of each page that they attend to,
   *       and how many of its slots. Then the largest such count.
   *   <li>For the other sequences, all the slots that they attend to, end to end, and the three
   *       arguments by which {@code attend_sequences} tells them apart.
   * </ul>
   */
  Object[] bfloat16Arguments() {
    List<Piece> alone = pieces.stream().filter(piece -> piece.count() == 1).toList();
    List<Piece> runs = pieces.stream().filter(piece -> piece.count() > 1).toList();
    int pageTokens = limits.pageTokens();
    long[] tokens = new long[3 * size];
    int[] lastRows = new int[pieces.size()];
    int[] nextRow = {0, alone.size()};
    for (int number = 0; number < pieces.size(); number++) {
      Piece piece = pieces.get(number);
      for (int index = piece.from; index < piece.to; index++) {
        int row = nextRow[piece.count() == 1 ? 0 : 1]++;
        tokens[row] = piece.sequence.token(index);
        tokens[size + row] = (long) piece.offset() + index;
        tokens[2 * size + row] =
            (long) piece.sequence.pages.get(index / pageTokens) * pageTokens + index % pageTokens;
        lastRows[number] = row;
      }
    }

    int columns = Math.max(1, alone.size());
    int depth = alone.stream().mapToInt(piece -> limits.reach(piece.sequence)).reduce(1, Math::max);
    int[] table = new int[2 * depth * columns];
    for (int number = 0; number < alone.size(); number++) {
      int column = number;
      visit(
          alone.get(number).sequence,
          alone.get(number).to,
          (entry, page, filled) -> {
            table[entry * columns + column] = page * pageTokens;
            table[(depth + entry) * columns + column] = filled;
          });
    }
    int longest =
        IntStream.range(depth * columns, table.length).map(at -> table[at]).reduce(1, Math::max);

    IntStream.Builder context = IntStream.builder();
    for (Piece run : runs) {
      visit(
          run.sequence,
          run.to,
          (entry, page, filled) ->
              IntStream.range(page * pageTokens, page * pageTokens + filled).forEach(context));
    }
    long[] queries = runs.stream().mapToLong(Piece::count).toArray();
    long[] keys = runs.stream().mapToLong(run -> (long) run.offset() + run.to).toArray();
    return new Object[] {
      new HostTensor(tokens, 3, size),
      wanted(lastRows),
      alone.size(),
      new HostTensor(table, 2, depth, columns),
      longest,
      runs.isEmpty() ? HostTensor.PLACEHOLDER : HostTensor.vector(context.build().toArray()),
      HostTensor.starts(queries, keys),
      queries,
      keys
    };
  }

  /**
   * The last rows of the pieces that end their sequences. Rows cannot be none, even in mid-prompt.
   */
  private HostTensor wanted(int[] lastRows) {
    int[] rows =
        IntStream.range(0, lastRows.length)
            .filter(number -> pieces.get(number).to == pieces.get(number).sequence.size())
            .map(number -> lastRows[number])
            .toArray();
    return rows.length == 0 ? HostTensor.PLACEHOLDER : HostTensor.vector(rows);
  }

  /**
   * Visits the pages of the sequence's prompt and of its own first {@code tokens}; returns how
   * many.
   */
  private int visit(Sequence sequence, int tokens, PageVisitor visitor) {
    int entry =
        sequence.prompt == null ? 0 : visit(sequence.prompt, sequence.prompt.size(), visitor);
    for (int page = 0; page < limits.pages(tokens); page++) {
      visitor.visit(
          entry++,
          sequence.pages.get(page),
          Math.min(limits.pageTokens(), tokens - page * limits.pageTokens()));
    }
    return entry;
  }
}
