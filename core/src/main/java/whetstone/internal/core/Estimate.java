package whetstone.internal.core;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A policy's rollouts on one problem. The three rates are null when no rollout had a verdict.
 *
 * @param rollouts those with a verdict, truncated ones included
 * @param undecided those without
 * @param strongPolicy the model that a cascade asked next, if it did; the rest are about that model
 * @param strongAnswer its commonest answer, where the verifier can compare answers
 * @param likelyWrong whether it agreed with itself, and not with the reference
 */
public record Estimate(
    String policy,
    int rollouts,
    int passes,
    int truncated,
    int undecided,
    @Nullable Double passRate,
    @Nullable Double passLow,
    @Nullable Double passHigh,
    @Nullable String strongPolicy,
    @Nullable Integer strongRollouts,
    @Nullable Integer strongPasses,
    @Nullable String strongAnswer,
    @Nullable Boolean likelyWrong)
    implements Serializable {
  public Estimate(
      String policy,
      int rollouts,
      int passes,
      int truncated,
      int undecided,
      @Nullable Double passRate,
      @Nullable Double passLow,
      @Nullable Double passHigh) {
    this(
        policy, rollouts, passes, truncated, undecided, passRate, passLow, passHigh, null, null,
        null, null, null);
  }

  public Estimate withStrong(
      String model, int tries, int solved, @Nullable String answer, @Nullable Boolean disputed) {
    return new Estimate(
        policy, rollouts, passes, truncated, undecided, passRate, passLow, passHigh, model, tries,
        solved, answer, disputed);
  }
}
