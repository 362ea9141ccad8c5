package whetstone.internal.verify;

import com.fasterxml.jackson.annotation.JsonValue;
import whetstone.internal.curation.Settings;
import whetstone.verify.Verdict;

/**
 * Pays for an answer that the verifier can read, right or wrong. It never changes what is correct.
 *
 * <pre>reward = (1 − weight) · verifier's reward + weight · [an answer was read]</pre>
 */
public record FormatReward(@JsonValue double weight) {
  public static final String KEY = "format-reward";

  /** Form may never count for more than the answer. */
  public static FormatReward of(Settings settings) {
    return new FormatReward(settings.number(KEY, 0, 0.5, 0));
  }

  public Verdict shape(Verdict verdict) {
    double read = verdict.extracted() == null ? 0 : 1;
    return verdict.withReward(verdict.reward() + weight * (read - verdict.reward()));
  }
}
