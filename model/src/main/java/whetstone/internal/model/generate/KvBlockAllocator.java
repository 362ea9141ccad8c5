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
 * first, then the youngest strands, which are fed again later.
 */
final class KvBlockAllocator {
  static final int TOKENS = 32;

  /** Prompts kept after their rollouts, since a problem that is still undecided asks again. */
  private static final int MOST_KEPT = 1024;

  private final Deque<Integer> free = new ArrayDeque<>();
  private final TreeSet<Sequence> holders =
      new TreeSet<>(Comparator.comparingLong(strand -> strand.order));
  private final Map<List<Integer>, List<Integer>> kept = new LinkedHashMap<>();
  private int limit;
  private int used;
  private int held;

  KvBlockAllocator(int limit) {
    this.limit = limit;
  }

  static int holding(int tokens) {
    return (tokens + TOKENS - 1) / TOKENS;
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

  /** How many can be had without taking any from a strand. */
  int spare() {
    return limit - held;
  }

  /** Gives the strand pages for all of its tokens, unless only older strands have them. */
  boolean reserve(Sequence strand) {
    int missing = holding(strand.size()) - strand.pages.size();
    while (missing > spare()) {
      if (holders.isEmpty() || holders.last().order <= strand.order) {
        return false;
      }
      release(holders.last());
    }
    List<Integer> earlier =
        missing > 0 && strand.prompt == null ? kept.remove(strand.tokens()) : null;
    if (earlier != null) {
      strand.pages.addAll(earlier);
      // The last token is fed again, for its hidden state.
      strand.cached = strand.size() - 1;
    }
    while (strand.pages.size() < holding(strand.size())) {
      if (free.isEmpty() && used == limit) {
        forgetOldest();
      }
      strand.pages.add(free.isEmpty() ? used++ : free.pop());
    }
    held += missing;
    holders.add(strand);
    return true;
  }

  /** Takes the strand's pages back. Those of a whole prompt keep their content for a while. */
  void release(Sequence strand) {
    if (strand.prompt == null
        && strand.cached == strand.size()
        && !kept.containsKey(strand.tokens())) {
      kept.put(strand.tokens(), List.copyOf(strand.pages));
      if (kept.size() > MOST_KEPT) {
        forgetOldest();
      }
    } else {
      free.addAll(strand.pages);
    }
    held -= strand.pages.size();
    holders.remove(strand);
    strand.pages.clear();
    strand.cached = 0;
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
