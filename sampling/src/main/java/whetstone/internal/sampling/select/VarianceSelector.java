package whetstone.internal.sampling.select;

import static whetstone.internal.core.Key.Stored.ALWAYS;

import com.google.common.math.Stats;
import whetstone.internal.core.Include;
import whetstone.internal.core.InputException;

/**
 * Keeps the problems whose accuracy varied most in training (1-shot RLVR, arXiv 2504.20571). The
 * score is the population standard deviation of a problem's accuracy over the epochs.
 */
public record VarianceSelector(@Include(value = "keep", stored = ALWAYS) KeepAmount keep)
    implements Selector.ByHistory {

  @Override
  public Score score(Candidate candidate, double[] statistics) {
    if (candidate.rewards().isEmpty()) {
      return Score.rejected("incomplete_history");
    }
    if (candidate.rewards().size() == 1) {
      throw new InputException(
          "The history has one epoch, so nothing in it varies. Use a history of two or more.");
    }
    return new Score(
        Score.rounded(Stats.of(candidate.rewards()).populationStandardDeviation()), null);
  }

  @Override
  public Cut cut(String domain, long problems, long eligible) {
    return keep.cut(problems);
  }
}
