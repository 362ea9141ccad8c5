package whetstone.internal.sampling;

import java.io.Serializable;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.Estimate;
import whetstone.internal.curation.Problem;

/**
 * A selector with its options: mergeable statistics, a score for each row, and a cut. An
 * implementation is a record of those options, which go into the step's manifest.
 */
public interface Selection extends Serializable {
  /** Whether it reads a reward history. If not, it reads the columns from {@code estimate}. */
  default boolean needsHistory() {
    return false;
  }

  /** A row's share of the statistics, which are summed element by element. May be empty. */
  default double[] statistics(Candidate candidate) {
    return new double[0];
  }

  Score score(Candidate candidate, double[] statistics);

  /** How many of the eligible rows to keep, highest score first; empty for all of them. */
  default OptionalInt cut() {
    return OptionalInt.empty();
  }

  /**
   * A row as a selector sees it.
   *
   * @param rewards its share of correct rollouts in each epoch; empty if its history has a gap
   */
  record Candidate(Problem problem, List<Double> rewards) implements Serializable {}

  /**
   * A row's score, and why it is not eligible.
   *
   * @param value null if it cannot be scored
   * @param rejection null if it is eligible
   */
  record Score(@Nullable Double value, @Nullable String rejection) implements Serializable {
    static Score rejected(String reason) {
      return new Score(null, reason);
    }

    /** The score of a measured problem; rejects one whose pass rate is unknown or misleading. */
    static Score ofMeasured(
        Candidate candidate, boolean keepTruncated, Function<Posterior, Score> score) {
      Estimate estimate = candidate.problem().estimate();
      if (estimate == null || estimate.rollouts() == 0) {
        return rejected("unmeasured");
      }
      boolean mostlyTruncated = estimate.truncated() * 2 > estimate.rollouts();
      return mostlyTruncated && !keepTruncated
          ? rejected("mostly_truncated")
          : score.apply(Posterior.of(estimate));
    }
  }
}
