package whetstone.internal.jobs.spark.dedupe;

import static java.util.Objects.requireNonNull;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.collect.Iterators;
import java.io.Serializable;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Drop;
import whetstone.internal.core.Row;
import whetstone.internal.curation.text.DuplicateSignature;
import whetstone.internal.storage.dataset.ShardSlice;

/**
 * A slice's confirmed copies.
 *
 * @param exact the drop for each value of {@link CandidatePairs#originals}
 * @param near for each row, the earlier rows that it is a near copy of, in order
 */
record ConfirmedDuplicates(
    CandidatePairs claims, Map<Long, Drop> exact, Map<Integer, List<Near>> near)
    implements Serializable {
  /** One is enough unless it is a copy itself. */
  private static final int MOST_MATCHES = 3;

  record Near(long earlier, Drop drop) implements Serializable {}

  static ConfirmedDuplicates confirm(
      ShardSlice slice, CandidatePairs claims, Map<Long, CandidateRow> cards, double threshold) {
    Map<Long, Drop> exact = new HashMap<>();
    for (int row = 0; row < claims.originals().length; row++) {
      if (claims.isExactCopy(row)) {
        CandidateRow card = requireNonNull(cards.get(claims.original(row)));
        exact.computeIfAbsent(
            claims.originals()[row],
            original ->
                original >= 0
                    ? new Drop("exact_copy", card.evidence())
                    : new Drop(
                        "conflicting_answer", card.evidence().put("kept_answer", card.answer())));
      }
    }
    return new ConfirmedDuplicates(
        new CandidatePairs(claims.slice(), claims.originals(), new long[0]),
        exact,
        near(slice, claims.pairs(), cards, threshold));
  }

  private static Map<Integer, List<Near>> near(
      ShardSlice slice, long[] pairs, Map<Long, CandidateRow> cards, double threshold) {
    LoadingCache<Long, DuplicateSignature> signatures =
        CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumSize(1000)
            .build(CacheLoader.from(place -> requireNonNull(cards.get(place)).signature()));
    BitSet rows = new BitSet();
    Arrays.stream(pairs).forEach(pair -> rows.set(CandidatePairs.row(pair)));
    LongBuffer next = LongBuffer.wrap(pairs);
    Map<Integer, List<Near>> near = new HashMap<>();
    slice.visit(
        rows,
        (problem, row) -> {
          DuplicateSignature own = DuplicateSignature.of(problem);
          List<Near> matches = new ArrayList<>();
          while (next.hasRemaining() && CandidatePairs.row(pairs[next.position()]) == row) {
            long earlier = CandidatePairs.earlier(next.get());
            double similarity =
                matches.size() < MOST_MATCHES
                    ? signatures.getUnchecked(earlier).similarity(own)
                    : 0;
            if (similarity >= threshold) {
              matches.add(
                  new Near(
                      earlier,
                      new Drop(
                          "near_copy",
                          requireNonNull(cards.get(earlier))
                              .evidence()
                              .put("similarity", similarity))));
              near.put(row, matches);
            }
          }
        });
    return near;
  }

  /** A match counts only if its earlier row has none of its own, and so is sure to survive. */
  ConfirmedDuplicates against(Set<Long> doubtful) {
    Map<Integer, List<Near>> sure = new HashMap<>();
    near.forEach(
        (row, matches) ->
            matches.stream()
                .filter(match -> !doubtful.contains(match.earlier()))
                .findFirst()
                .ifPresent(match -> sure.put(row, List.of(match))));
    return new ConfirmedDuplicates(claims, exact, sure);
  }

  /** The drop of a row that is a near copy. */
  @Nullable Drop nearDrop(int row) {
    List<Near> matches = near.get(row);
    return matches == null ? null : matches.get(0).drop();
  }

  /**
   * The slice's rows. An exact copy of a row that is {@code gone} as a near copy goes as it did.
   */
  Iterator<Row> rows(ShardSlice slice, Map<Long, Drop> gone) {
    AtomicInteger next = new AtomicInteger();
    return Iterators.transform(
        slice.rows(),
        stored -> {
          int row = next.getAndIncrement();
          long original = claims.originals()[row];
          return new Row(
              stored.problem(),
              claims.isExactCopy(row)
                  ? gone.getOrDefault(original, exact.get(original))
                  : nearDrop(row));
        });
  }
}
