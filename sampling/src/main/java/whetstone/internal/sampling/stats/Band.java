package whetstone.internal.sampling.stats;

import java.io.Serializable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import whetstone.internal.core.Settings;

/** A range of pass rates, written {@code 0.1..0.9}. */
public record Band(double low, double high) implements Serializable {
  /** Rollouts to draw between two looks at whether a problem is settled. */
  public static final int ROUND = 4;

  private static final Pattern SPELLING =
      Pattern.compile("\\s*(\\d*\\.?\\d+)\\s*\\.\\.\\s*(\\d*\\.?\\d+)\\s*");

  public static Band of(Settings settings, String key) {
    Matcher ends = SPELLING.matcher(settings.text(key));
    if (ends.matches()) {
      Band band = new Band(Double.parseDouble(ends.group(1)), Double.parseDouble(ends.group(2)));
      if (band.low < band.high && band.high <= 1) {
        return band;
      }
    }
    throw settings.wrong(
        key,
        "must be LOW..HIGH within 0..1, such as 0.1..0.9, not %s.".formatted(settings.text(key)));
  }

  public boolean contains(double rate) {
    return low <= rate && rate <= high;
  }

  /** Whether the problem is so surely inside or outside that more rollouts would be wasted. */
  public boolean settles(Posterior posterior) {
    double mass = posterior.mass(this);
    return posterior.rollouts() > 0 && (mass >= 0.9 || mass <= 0.1);
  }
}
