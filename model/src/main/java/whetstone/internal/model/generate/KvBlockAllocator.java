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
 * Allocates the KV cache's pages (vLLM's blocks), within a limit. When they run short, it evicts
 * the cached prompts of finished requests first, and then preempts the youngest sequences, which
 * are recomputed later.
 */
final class KvBlockAllocator {

  /** How many finished prompts stay cached, since an estimate may ask for more rollouts. */
  static final int MAX_CACHED_PROMPTS = 1024;

  private final Deque<Integer> free = new ArrayDeque<>();
  private final TreeSet<Sequence> running =
      new TreeSet<>(Comparator.comparingLong(sequence -> sequence.priority));
  private final Map<List<Integer>, List<Integer>> prefixCache = new LinkedHashMap<>();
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

  /** One more than the highest page number ever allocated. */
  int used() {
    return used;
  }

  /** How many pages can be allocated without preempting a sequence. */
  int available() {
    return limit - held;
  }

  /** Allocates pages for all of its tokens. Returns false if that would preempt an older one. */
  boolean reserve(Sequence sequence) {
    int missing = sizes.pages(sequence.size()) - sequence.pages.size();
    while (missing > available()) {
      if (running.isEmpty() || running.last().priority <= sequence.priority) {
        return false;
      }
      release(running.last());
    }
    List<Integer> earlier =
        missing > 0 && sequence.prompt == null ? prefixCache.remove(sequence.tokens()) : null;
    if (earlier != null) {
      sequence.pages.addAll(earlier);
      // The last token is fed again, for its hidden state.
      sequence.computedTokens = sequence.size() - 1;
    }
    while (sequence.pages.size() < sizes.pages(sequence.size())) {
      if (free.isEmpty() && used == limit) {
        evictOldestPrompt();
      }
      sequence.pages.add(free.isEmpty() ? used++ : free.pop());
    }
    held += missing;
    running.add(sequence);
    return true;
  }

  /** Frees the sequence's pages. Those of a whole prompt go to the prefix cache. */
  void release(Sequence sequence) {
    if (sequence.prompt == null
        && sequence.computedTokens == sequence.size()
        && !prefixCache.containsKey(sequence.tokens())) {
      prefixCache.put(sequence.tokens(), List.copyOf(sequence.pages));
      if (prefixCache.size() > MAX_CACHED_PROMPTS) {
        evictOldestPrompt();
      }
    } else {
      free.addAll(sequence.pages);
    }
    held -= sequence.pages.size();
    running.remove(sequence);
    sequence.pages.clear();
    sequence.computedTokens = 0;
  }

  /** Empties the cache, and sets another limit. */
  void reset(int pages) {
    List.copyOf(running).forEach(this::release);
    prefixCache.clear();
    free.clear();
    used = 0;
    limit = pages;
  }

  private void evictOldestPrompt() {
    Iterator<List<Integer>> oldest = prefixCache.values().iterator();
    free.addAll(oldest.next());
    oldest.remove();
  }
}
