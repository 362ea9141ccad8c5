package whetstone.internal.sampling.select;

import static whetstone.internal.core.Key.Stored.ALWAYS;

import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Help;
import whetstone.internal.core.Key;
import whetstone.internal.sampling.stats.Band;
import whetstone.internal.sampling.stats.Posterior;

/**
 * Keeps a problem if its pass rate is more likely inside a band than not; that chance is its score.
 */
public record BandSelector(
    @Help("The pass rates to keep.")
        @Key(name = "band", fallback = "0.1..0.9", label = "LOW..HIGH", stored = ALWAYS)
        Band band,
    @Help(Selector.ByPassRate.KEEP_TRUNCATED) @Key(name = "keep-truncated", stored = ALWAYS)
        boolean keepTruncated)
    implements Selector.ByPassRate {

  @Override
  public Score score(Posterior posterior) {
    double mass = posterior.mass(band);
    if (mass > Band.LIKELY) {
      return new Score(mass, null);
    }
    boolean hard = posterior.mean() < (band.low() + band.high()) / 2;
    return new Score(mass, hard ? "too_hard" : "too_easy");
  }

  @Override
  public @Nullable Band keptBand() {
    return band;
  }

  @Override
  public boolean ranks() {
    return false;
  }
}
