package whetstone.internal.jobs.steps;

import java.io.Serializable;
import java.util.Comparator;
import org.apache.spark.api.java.JavaRDD;
import whetstone.internal.curation.Hashes;

/** A row's position in a ranking; lower comes first, and then the lower {@code tieBreak}. */
record Rank(double value, long tieBreak) implements Serializable, Comparable<Rank> {
  /** A seeded random rank, which only the parts decide. */
  static double random(Object... parts) {
    return (double) (Hashes.seed(parts) >>> 11);
  }

  /**
   * The last of the first {@code count}; if there are no ranks, one that every rank comes after.
   */
  static Rank cutoff(JavaRDD<Rank> ranks, int count) {
    return ranks.takeOrdered(count).stream()
        .max(Comparator.naturalOrder())
        .orElse(new Rank(Double.NEGATIVE_INFINITY, 0));
  }

  boolean within(Rank cutoff) {
    return compareTo(cutoff) <= 0;
  }

  @Override
  public int compareTo(Rank other) {
    return value != other.value
        ? Double.compare(value, other.value)
        : Long.compare(tieBreak, other.tieBreak);
  }
}
