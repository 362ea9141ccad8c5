package whetstone.internal.jobs.spark.estimate;

import java.io.Serializable;
import java.util.Map;

/**
 * One problem's rollouts so far.
 *
 * @param answers how often each was given, if they are being collected
 * @param settled whether it needs no more rollouts, whatever the limit
 */
record ProblemRollouts(
    RolloutCounts tally, Map<MajorityVote.Answer, Integer> answers, boolean settled)
    implements Serializable {
  static final ProblemRollouts NOT_YET = new ProblemRollouts(RolloutCounts.NONE, Map.of(), false);
  static final ProblemRollouts SKIPPED = new ProblemRollouts(RolloutCounts.NONE, Map.of(), true);

  /** With no verdict at all, nothing is known of how hard it is. */
  boolean unsolved() {
    return tally.rollouts() > 0 && tally.passes() == 0;
  }
}
