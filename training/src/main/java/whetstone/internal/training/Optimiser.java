package whetstone.internal.training;

import java.util.List;
import whetstone.internal.curation.Settings;

/**
 * How updates are made. The learning rate rises over the first 5% of the steps, holds, and falls to
 * a tenth over the last 30%.
 *
 * @param microBatchTokens bounds memory, and does not change the gradient
 */
public record Optimiser(double learningRate, int microBatchTokens) {
  public static final List<String> KEYS = List.of("learning-rate", "micro-batch-tokens");

  static Optimiser of(Settings settings, double defaultRate) {
    return new Optimiser(
        settings.positive("learning-rate", 1, defaultRate),
        settings.count("micro-batch-tokens", 1, 2048));
  }

  /** The rate at {@code step}, from 1 to {@code steps}. */
  double rate(int step, int steps) {
    double rising = step / Math.max(1, 0.05 * steps);
    double falling = 0.1 + 0.9 * (steps - step + 1) / (0.3 * steps);
    return learningRate * Math.min(1, Math.min(rising, falling));
  }
}
