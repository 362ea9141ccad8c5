package whetstone.internal.verify;

import com.fasterxml.jackson.annotation.JsonValue;
import whetstone.internal.core.Help;
import whetstone.internal.core.Key;
import whetstone.internal.core.Settings;
import whetstone.verify.Verdict;

/**
 * Adds a reward for any answer that the verifier can read, right or wrong. It never changes whether
 * a response is correct.
 *
 * <pre>reward = (1 − weight) · verifier's reward + weight · [an answer was read]</pre>
 */
public record FormatReward(
    @JsonValue
        @Help("The share of the reward that any readable answer earns.")
        @Key(name = "format-reward", fallback = "0", max = 0.5)
        double weight) {
  public static final String KEY = "format-reward";

  public static FormatReward of(Settings settings) {
    return settings.bind(FormatReward.class);
  }

  public Verdict shape(Verdict verdict) {
    double read = verdict.extracted() == null ? 0 : 1;
    return verdict.withReward(verdict.reward() + weight * (read - verdict.reward()));
  }
}
