package whetstone.internal.sampling.stats;

import java.io.Serializable;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.math3.distribution.BetaDistribution;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Estimate;

/** The posterior of a pass rate after k passes in n rollouts: Beta(k + ½, n − k + ½). */
public record Posterior(int passes, int rollouts) implements Serializable {
  public static final Posterior NONE = new Posterior(0, 0);

  /** Quantiles are slow to find, and a corpus has few different counts. */
  private static final Map<Posterior, double[]> INTERVALS = new ConcurrentHashMap<>();

  /** An estimate's counts, or {@link #NONE} for a problem that has no estimate. */
  public static Posterior of(@Nullable Estimate estimate) {
    return estimate == null ? NONE : new Posterior(estimate.passes(), estimate.rollouts());
  }

  /** The share of the rollouts that passed; NaN if there were none. */
  public double passRate() {
    return (double) passes / rollouts;
  }

  public double mean() {
    return (passes + 0.5) / (rollouts + 1);
  }

  /** The chance that the pass rate lies in {@code band}. */
  public double mass(Band band) {
    return beta().probability(band.low(), band.high());
  }

  /** The unbiased pass@k, 1 − C(n − c, k) / C(n, k), for k up to {@code rollouts}. */
  public double passAt(int k) {
    double allFail = 1;
    for (int drawn = 0; drawn < k; drawn++) {
      allFail *= Math.max(0, rollouts - passes - drawn) / (double) (rollouts - drawn);
    }
    return 1 - allFail;
  }

  public Posterior plus(Posterior more) {
    return new Posterior(passes + more.passes, rollouts + more.rollouts);
  }

  /** The columns that {@code estimate} stores, with the central 95% interval. */
  public Estimate estimate(String policy, int truncated, int undecided) {
    if (rollouts == 0) {
      return new Estimate(policy, 0, 0, truncated, undecided, null, null, null);
    }
    double[] interval =
        INTERVALS.computeIfAbsent(
            this,
            counts ->
                new double[] {
                  beta().inverseCumulativeProbability(0.025),
                  beta().inverseCumulativeProbability(0.975)
                });
    return new Estimate(
        policy, rollouts, passes, truncated, undecided, passRate(), interval[0], interval[1]);
  }

  private BetaDistribution beta() {
    // No random generator: it is never sampled, and making one is slow.
    return new BetaDistribution(null, passes + 0.5, rollouts - passes + 0.5);
  }
}
