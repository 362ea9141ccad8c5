package whetstone.internal.jobs.spark.estimate;

import java.io.Serializable;
import java.util.Map;

/**
 * Summarises the rollouts that one problem has had so far.
 *
 * @param answers how often each was given, if they are being collected
 * @param settled whether it needs no more rollouts, whatever the limit
 */
record ProblemRollouts(
    RolloutCounts counts, Map<MajorityVote.Answer, Integer> answers, boolean settled)
    implements Serializable {
  static final ProblemRollouts NOT_YET = new ProblemRollouts(RolloutCounts.NONE, Map.of(), false);
  static final ProblemRollouts SKIPPED = new ProblemRollouts(RolloutCounts.NONE, Map.of(), true);

  /**
   * Whether it failed every rollout. A problem with no verdict at all does not count as unsolved.
   */
  boolean unsolved() {
    return counts.rollouts() > 0 && counts.passes() == 0;
  }
}
