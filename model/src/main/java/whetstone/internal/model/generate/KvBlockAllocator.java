package whetstone.internal.model.generate;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/**
 * Hands out the cache's pages, within a limit. When they run short, finished prompts lose theirs
 * first, then the youngest sequences, which are fed again later.
 */
final class KvBlockAllocator {

  /** Prompts kept after their rollouts, since a problem that is still undecided asks again. */
  static final int MOST_KEPT = 1024;

  private final Deque<Integer> free = new ArrayDeque<>();
  private final TreeSet<Sequence> holders =
      new TreeSet<>(Comparator.comparingLong(sequence -> sequence.order));
  private final Map<List<Integer>, List<Integer>> kept = new LinkedHashMap<>();
  private final BatchLimits sizes;
  private int limit;
  private int used;
  private int held;

  KvBlockAllocator(BatchLimits sizes, int limit) {
    this.sizes = sizes;
    this.limit = limit;
  }

  int limit() {
    return limit;
  }

  void allow(int pages) {
    limit = Math.max(limit, pages);
  }

  /** The pages up to the highest that was ever handed out. */
  int used() {
    return used;
  }

  /** How many can be had without taking any from a sequence. */
  int spare() {
    return limit - held;
  }

  /** Gives the sequence pages for all of its tokens, unless only older sequences have them. */
  boolean reserve(Sequence sequence) {
    int missing = sizes.pages(sequence.size()) - sequence.pages.size();
    while (missing > spare()) {
      if (holders.isEmpty() || holders.last().order <= sequence.order) {
        return false;
      }
      release(holders.last());
    }
    List<Integer> earlier =
        missing > 0 && sequence.prompt == null ? kept.remove(sequence.tokens()) : null;
    if (earlier != null) {
      sequence.pages.addAll(earlier);
      // The last token is fed again, for its hidden state.
      sequence.cached = sequence.size() - 1;
    }
    while (sequence.pages.size() < sizes.pages(sequence.size())) {
      if (free.isEmpty() && used == limit) {
        forgetOldest();
      }
      sequence.pages.add(free.isEmpty() ? used++ : free.pop());
    }
    held += missing;
    holders.add(sequence);
    return true;
  }

  /** Takes the sequence's pages back. Those of a whole prompt keep their content for a while. */
  void release(Sequence sequence) {
    if (sequence.prompt == null
        && sequence.cached == sequence.size()
        && !kept.containsKey(sequence.tokens())) {
      kept.put(sequence.tokens(), List.copyOf(sequence.pages));
      if (kept.size() > MOST_KEPT) {
        forgetOldest();
      }
    } else {
      free.addAll(sequence.pages);
    }
    held -= sequence.pages.size();
    holders.remove(sequence);
    sequence.pages.clear();
    sequence.cached = 0;
  }

  /** Empties the cache, and sets another limit. */
  void reset(int pages) {
    List.copyOf(holders).forEach(this::release);
    kept.clear();
    free.clear();
    used = 0;
    limit = pages;
  }

  private void forgetOldest() {
    Iterator<List<Integer>> oldest = kept.values().iterator();
    free.addAll(oldest.next());
    oldest.remove();
  }
}
