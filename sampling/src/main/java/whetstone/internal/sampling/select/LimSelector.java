package whetstone.internal.sampling.select;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Doubles;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Help;
import whetstone.internal.core.Include;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Key;

/**
 * Keeps the problems whose rewards rise as the whole run's do (LIMR, arXiv 2502.11886). With r[k] a
 * problem's accuracy in epoch k, and m[k] its mean over problems:
 *
 * <pre>score = 1 − Σ (r[k] − m[k])² / Σ (1 − m[k])²</pre>
 */
public record LimSelector(
    @Help("The lowest score to keep. Default: 0.6, or none with count or share.")
        @Key(name = "threshold", min = Double.NEGATIVE_INFINITY, max = 1)
        @Nullable Double threshold,
    @Include("keep") @Nullable KeepAmount keep)
    implements Selector.ByHistory {
  public LimSelector {
    if (threshold == null && keep == null) {
      threshold = 0.6;
    }
  }

  /** A count of 1, then the reward in each epoch. */
  @Override
  public double[] statistics(Candidate candidate) {
    return candidate.rewards().isEmpty()
        ? new double[0]
        : Doubles.concat(new double[] {1}, Doubles.toArray(candidate.rewards()));
  }

  @Override
  public Score score(Candidate candidate, double[] statistics) {
    if (candidate.rewards().isEmpty()) {
      return Score.rejected("incomplete_history");
    }
    double distance = 0;
    double headroom = 0;
    for (int epoch = 0; epoch < candidate.rewards().size(); epoch++) {
      double mean = statistics[epoch + 1] / statistics[0];
      distance += Math.pow(candidate.rewards().get(epoch) - mean, 2);
      headroom += Math.pow(1 - mean, 2);
    }
    if (headroom == 0) {
      throw new InputException(
          "Every problem in the history was always solved, so LIM has nothing to rank by. Use harder problems.");
    }
    double score = Score.rounded(1 - distance / headroom);
    return new Score(score, threshold == null || score >= threshold ? null : "low_score");
  }

  @Override
  public boolean ranks() {
    return keep != null;
  }

  @Override
  public Cut cut(String domain, long problems, long eligible) {
    return requireNonNull(keep).cut(problems);
  }
}
