package whetstone.internal.model.generate;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import whetstone.internal.model.torch.HostTensor;

/** The tokens of one forward pass, which may mix prefills and decodes, and their page tables. */
final class ForwardBatch {
  private final BatchLimits limits;
  private final List<ScheduledTokens> scheduled = new ArrayList<>();
  private final List<Sequence> ended = new ArrayList<>();
  private int size;
  private int attendedPages;

  /** The tokens of a sequence from {@code from} up to {@code to}. */
  private record ScheduledTokens(Sequence sequence, int from, int to) {
    int count() {
      return to - from;
    }

    /** Tokens that come before the sequence's first. */
    int offset() {
      return sequence.prompt == null ? 0 : sequence.prompt.size();
    }
  }

  /** Receives the pages that a token attends to, in order. */
  private interface PageVisitor {
    void visit(int number, int page, int filled);
  }

  ForwardBatch(BatchLimits limits) {
    this.limits = limits;
  }

  /** Adds the next {@code count} tokens of a sequence that has its pages. */
  void add(Sequence sequence, int count) {
    int from = sequence.computedTokens;
    scheduled.add(new ScheduledTokens(sequence, from, from + count));
    size += count;
    attendedPages = Math.max(attendedPages, limits.attendedPages(sequence));
    sequence.computedTokens += count;
    if (sequence.computedTokens == sequence.size()) {
      ended.add(sequence);
    }
  }

  int size() {
    return size;
  }

  int sequences() {
    return scheduled.size();
  }

  /** The most pages that one of its tokens attends to. */
  int attendedPages() {
    return attendedPages;
  }

  /** The sequences that it feeds to their end, in the order of their hidden states. */
  List<Sequence> ended() {
    return ended;
  }

  /**
   * The arguments of {@code advance_float32}. Tokens [size, 4]: id, position, page and slot. Table
   * [size, pages, 2]: each page that a token attends to, and how many of its slots. Last, the
   * tokens that end sequences.
   */
  Object[] float32Arguments() {
    int[] tokens = new int[size * 4];
    int[] table = new int[size * attendedPages * 2];
    IntStream.Builder lastRows = IntStream.builder();
    int row = 0;
    for (ScheduledTokens part : scheduled) {
      for (int index = part.from; index < part.to; index++, row++) {
        tokens[4 * row] = part.sequence.token(index);
        tokens[4 * row + 1] = part.offset() + index;
        tokens[4 * row + 2] = part.sequence.pages.get(index / limits.pageTokens());
        tokens[4 * row + 3] = index % limits.pageTokens();
        int start = row * attendedPages * 2;
        visit(
            part.sequence,
            index + 1,
            (entry, page, filled) -> {
              table[start + 2 * entry] = page;
              table[start + 2 * entry + 1] = filled;
            });
      }
      if (part.to == part.sequence.size()) {
        lastRows.add(row - 1);
      }
    }
    return new Object[] {
      new HostTensor(tokens, size, 4),
      new HostTensor(table, size, attendedPages, 2),
      wanted(lastRows)
    };
  }

  /**
   * The arguments of {@code advance_bfloat16}, where a slot is numbered across all pages.
   *
   * <ul>
   *   <li>Tokens [3, size]: id, position and slot. Decodes, which are the only token of their
   *       sequence here, come first.
   *   <li>The tokens that end sequences, and how many tokens are decodes.
   *   <li>For those, a table [2, pages, tokens]: the first slot of each page that they attend to,
   *       and how many of its slots. Then the largest such count.
   *   <li>For the other sequences, all the slots that they attend to, end to end, and the three
   *       arguments by which {@code attend_sequences} tells them apart.
   * </ul>
   */
  Object[] bfloat16Arguments() {
    List<ScheduledTokens> decodes = scheduled.stream().filter(part -> part.count() == 1).toList();
    List<ScheduledTokens> prefills = scheduled.stream().filter(part -> part.count() > 1).toList();
    int pageTokens = limits.pageTokens();
    long[] tokens = new long[3 * size];
    IntStream.Builder lastRows = IntStream.builder();
    int[] nextRow = {0, decodes.size()};
    for (ScheduledTokens part : scheduled) {
      for (int index = part.from; index < part.to; index++) {
        int row = nextRow[part.count() == 1 ? 0 : 1]++;
        tokens[row] = part.sequence.token(index);
        tokens[size + row] = (long) part.offset() + index;
        tokens[2 * size + row] =
            (long) part.sequence.pages.get(index / pageTokens) * pageTokens + index % pageTokens;
        if (index == part.sequence.size() - 1) {
          lastRows.add(row);
        }
      }
    }

    int columns = Math.max(1, decodes.size());
    int depth =
        decodes.stream().mapToInt(part -> limits.attendedPages(part.sequence)).reduce(1, Math::max);
    int[] table = new int[2 * depth * columns];
    for (int number = 0; number < decodes.size(); number++) {
      int column = number;
      visit(
          decodes.get(number).sequence,
          decodes.get(number).to,
          (entry, page, filled) -> {
            table[entry * columns + column] = page * pageTokens;
            table[(depth + entry) * columns + column] = filled;
          });
    }
    int longest =
        IntStream.range(depth * columns, table.length).map(at -> table[at]).reduce(1, Math::max);

    IntStream.Builder context = IntStream.builder();
    for (ScheduledTokens prefill : prefills) {
      visit(
          prefill.sequence,
          prefill.to,
          (entry, page, filled) ->
              IntStream.range(page * pageTokens, page * pageTokens + filled).forEach(context));
    }
    long[] queries = prefills.stream().mapToLong(ScheduledTokens::count).toArray();
    long[] keys =
        prefills.stream().mapToLong(prefill -> (long) prefill.offset() + prefill.to).toArray();
    return new Object[] {
      new HostTensor(tokens, 3, size),
      wanted(lastRows),
      decodes.size(),
      new HostTensor(table, 2, depth, columns),
      longest,
      prefills.isEmpty() ? HostTensor.PLACEHOLDER : HostTensor.vector(context.build().toArray()),
      HostTensor.starts(queries, keys),
      queries,
      keys
    };
  }

  /** The last rows of the sequences that end in this batch, or a placeholder if none does. */
  private static HostTensor wanted(IntStream.Builder lastRows) {
    int[] rows = lastRows.build().toArray();
    return rows.length == 0 ? HostTensor.PLACEHOLDER : HostTensor.vector(rows);
  }

  /** Visits its prompt's pages and those of its first {@code tokens}, and returns their count. */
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
