package whetstone.internal.jobs.spark.estimate;

import java.io.Serializable;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Summarises the rollouts that one problem has had so far.
 *
 * @param answers how often each was given, if they are being collected
 * @param commonest its most frequent answer, shortened, if it has had no pass
 * @param refusal why a server would not answer it, if one would not
 * @param settled whether it needs no more rollouts, whatever the limit
 */
record ProblemRollouts(
    RolloutCounts counts,
    Map<MajorityVote.Answer, Integer> answers,
    @Nullable Guess commonest,
    @Nullable String refusal,
    boolean settled)
    implements Serializable {
  static final ProblemRollouts NOT_YET =
      new ProblemRollouts(RolloutCounts.NONE, Map.of(), null, null, false);
  static final ProblemRollouts SKIPPED =
      new ProblemRollouts(RolloutCounts.NONE, Map.of(), null, null, true);

  /** An answer, and how many rollouts gave it. */
  record Guess(String answer, int count) implements Serializable {}

  /**
   * Whether it failed every rollout. A problem with no verdict at all does not count as unsolved.
   */
  boolean unsolved() {
    return counts.rollouts() > 0 && counts.passes() == 0;
  }
}
