package whetstone.internal.model.train;

/**
 * The loss that a {@link TrainingEngine} minimises: the sum over response tokens of
 *
 * <pre>
 * −importance · min(ratio · weight, clip(ratio, 1 − clipLow, 1 + clipHigh) · weight)
 *     + share · (kl · (exp(d) − d − 1) − entropyBonus · entropy)
 * </pre>
 *
 * <p>with ratio = p / p_old, d = log p_reference − log p, and importance = min(p_old / p_rollout,
 * importanceCap), all at {@code temperature}. That last factor is truncated importance sampling. It
 * is 1 where the cap is 0, or a response comes with no rollout log-probabilities.
 */
public record Loss(
    double temperature,
    double clipLow,
    double clipHigh,
    double kl,
    double entropyBonus,
    double importanceCap) {
  /** Until the weights move the ratio is 1, and the gradient that of −Σ weight · log p. */
  static Loss likelihood(double temperature) {
    return new Loss(temperature, 1, 1, 0, 0, 0);
  }

  /** The scripts' argument {@code settings}. */
  double[] settings() {
    return new double[] {temperature, clipLow, clipHigh, kl, entropyBonus, importanceCap};
  }
}
