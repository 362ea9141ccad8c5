package whetstone.internal.model.train;

/**
 * What a {@link TrainingEngine} minimises: the sum over response tokens of
 *
 * <pre>
 * −min(ratio · weight, clip(ratio, 1 − clipLow, 1 + clipHigh) · weight)
 *     + share · (kl · (exp(d) − d − 1) − entropyBonus · entropy)
 * </pre>
 *
 * <p>with ratio = p / p_old and d = log p_reference − log p, all at {@code temperature}.
 */
public record Loss(
    double temperature, double clipLow, double clipHigh, double kl, double entropyBonus) {
  /** Until the weights move the ratio is 1, and the gradient that of −Σ weight · log p. */
  static Loss likelihood(double temperature) {
    return new Loss(temperature, 1, 1, 0, 0);
  }
}
