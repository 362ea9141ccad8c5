package whetstone.internal.jobs.spark.select;

import java.io.Serializable;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.storage.StorageLevel;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;
import whetstone.internal.core.Hashes;
import whetstone.internal.sampling.select.Selector;

/** The sort key of a row within its group. Lower values come first, and then lower tie-breaks. */
record Rank(String group, double value, long tieBreak) implements Serializable, Comparable<Rank> {
  private static final Comparator<Rank> ORDER =
      Comparator.comparing(Rank::group)
          .thenComparingDouble(Rank::value)
          .thenComparingLong(Rank::tieBreak);

  Rank(double value, long tieBreak) {
    this("", value, tieBreak);
  }

  /** Returns a pseudo-random value that depends only on {@code parts}. */
  static double random(Object... parts) {
    return (double) (Hashes.seed(parts) >>> 11);
  }

  /**
   * Returns the {@code count}th lowest rank, after collecting that many on the driver. If there are
   * no ranks, it returns one that sorts before all.
   */
  static Rank cutoff(JavaRDD<Rank> ranks, int count) {
    return ranks.takeOrdered(count).stream()
        .max(Comparator.naturalOrder())
        .orElse(new Rank(Double.NEGATIVE_INFINITY, 0));
  }

  /**
   * The interval of ranks that is kept in one group.
   *
   * @param first the first that is kept; null if none comes before it
   * @param end the first of those that come after; null if there are none
   */
  record Range(@Nullable Rank first, @Nullable Rank end) implements Serializable {
    boolean startsAfter(Rank rank) {
      return first != null && rank.compareTo(first) < 0;
    }

    boolean endsBefore(Rank rank) {
      return end != null && rank.compareTo(end) >= 0;
    }
  }

  /**
   * Finds the range that each group keeps. Spark sorts the ranks, and the driver collects only the
   * two at the ends of each range.
   *
   * @param cuts gives a group's cut from its name and its size; it starts within the group
   */
  static Map<String, Range> ranges(
      JavaRDD<Rank> ranks, BiFunction<String, Long, Selector.Cut> cuts) {
    ranks.persist(StorageLevel.DISK_ONLY());
    Map<String, Tuple2<Long, Long>> bounds = new HashMap<>();
    Set<Long> wanted = new HashSet<>();
    long offset = 0;
    for (var group : new TreeMap<>(ranks.map(Rank::group).countByValue()).entrySet()) {
      long size = group.getValue();
      Selector.Cut cut = cuts.apply(group.getKey(), size);
      long first = cut.from() > 0 ? offset + cut.from() : -1;
      long end = cut.to() < size ? offset + cut.to() : -1;
      bounds.put(group.getKey(), new Tuple2<>(first, end));
      wanted.addAll(List.of(first, end));
      offset += size;
    }
    wanted.remove(-1L);
    Map<Long, Rank> found =
        wanted.isEmpty()
            ? Map.of()
            : ranks
                .sortBy(rank -> rank, true, ranks.getNumPartitions())
                .zipWithIndex()
                .filter(rank -> wanted.contains(rank._2()))
                .mapToPair(Tuple2::swap)
                .collectAsMap();
    Map<String, Range> ranges = new HashMap<>();
    bounds.forEach(
        (group, ends) -> ranges.put(group, new Range(found.get(ends._1()), found.get(ends._2()))));
    return ranges;
  }

  @Override
  public int compareTo(Rank other) {
    return ORDER.compare(this, other);
  }
}
