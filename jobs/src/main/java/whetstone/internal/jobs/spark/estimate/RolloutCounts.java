package whetstone.internal.jobs.spark.estimate;

import java.io.Serializable;
import whetstone.internal.sampling.stats.Posterior;
import whetstone.internal.storage.dataset.StoredRollout;
import whetstone.internal.storage.dataset.StoredVerdict;

/**
 * Counts a set of rollouts by outcome and by source. Those that were neither generated nor imported
 * were reused from the store.
 *
 * @param rollouts those with a verdict, truncated and unreadable ones included
 * @param undecided those without
 * @param scored those whose verdict was not in the store
 * @param empty those with a verdict and no text
 */
record RolloutCounts(
    long rollouts,
    long passes,
    long truncated,
    long unreadable,
    long undecided,
    long tokens,
    long generated,
    long imported,
    long scored,
    long empty)
    implements Serializable {
  static final RolloutCounts NONE = new RolloutCounts(0, 0, 0, 0, 0, 0, 0, 0, 0, 0);

  static RolloutCounts of(
      StoredRollout rollout,
      StoredVerdict verdict,
      boolean generated,
      boolean scored,
      boolean blank) {
    boolean decided = verdict.correct() != null;
    return new RolloutCounts(
        one(decided),
        one(Boolean.TRUE.equals(verdict.correct())),
        one(decided && rollout.truncated()),
        one(decided && verdict.extracted() == null),
        one(!decided),
        rollout.tokens(),
        one(generated),
        one(rollout.imported()),
        one(scored),
        one(decided && blank));
  }

  RolloutCounts plus(RolloutCounts more) {
    return new RolloutCounts(
        rollouts + more.rollouts,
        passes + more.passes,
        truncated + more.truncated,
        unreadable + more.unreadable,
        undecided + more.undecided,
        tokens + more.tokens,
        generated + more.generated,
        imported + more.imported,
        scored + more.scored,
        empty + more.empty);
  }

  long drawn() {
    return rollouts + undecided;
  }

  /** Returns the posterior of the pass rate, if these are one problem's counts. */
  Posterior posterior() {
    return new Posterior(Math.toIntExact(passes), Math.toIntExact(rollouts));
  }

  private static int one(boolean counts) {
    return counts ? 1 : 0;
  }
}
