package whetstone.internal.model.train;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import com.google.common.primitives.Floats;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import whetstone.internal.model.torch.Torch;

/**
 * The examples of one update, in micro-batches. Their old log-probabilities are those of the first
 * time that they are measured or accumulated.
 */
public final class MiniBatch {
  private final Parameters parameters;
  private final NDList gradients;
  private final Loss loss;
  private final List<Micro> micros = new ArrayList<>();

  /**
   * Sums over response tokens, of the policy as it was at the time.
   *
   * @param likelihood Σ weight · log p
   * @param kl 0 unless the loss has that term
   * @param clipped how many tokens the clip left with no gradient from their weight
   */
  public record Sums(double loss, double likelihood, double entropy, double kl, long clipped) {
    public static final Sums NONE = new Sums(0, 0, 0, 0, 0);

    public Sums plus(Sums more) {
      return new Sums(
          loss + more.loss,
          likelihood + more.likelihood,
          entropy + more.entropy,
          kl + more.kl,
          clipped + more.clipped);
    }
  }

  MiniBatch(Parameters parameters, NDList gradients, Loss loss, List<PackedRows> packed) {
    this.parameters = parameters;
    this.gradients = gradients;
    this.loss = loss;
    packed.forEach(rows -> micros.add(new Micro(rows)));
  }

  /** A forward pass alone, which leaves the loss and the clipped tokens at 0. */
  public Sums measure() {
    return micros.stream()
        .map(micro -> micro.sum(micro.measure(parameters.policy)))
        .reduce(Sums.NONE, Sums::plus);
  }

  /** Adds the gradient to the learner's next update. */
  public Sums accumulate() {
    return micros.stream()
        .map(micro -> micro.sum(micro.accumulate()))
        .reduce(Sums.NONE, Sums::plus);
  }

  private final class Micro {
    private final PackedRows rows;
    private final int size;
    private final float[] reference;
    private float @Nullable [] old;

    Micro(PackedRows rows) {
      this.rows = rows;
      size = rows.weights.length;
      reference =
          loss.kl() > 0 ? Arrays.copyOf(measure(parameters.reference), size) : new float[size];
    }

    float[] measure(NDList weights) {
      try (NDManager scope = parameters.scope()) {
        NDArray settings = scope.create(new double[] {loss.temperature(), parameters.scale});
        return Torch.call(scope, "measure", weights, layout(scope), settings).toFloatArray();
      }
    }

    float[] accumulate() {
      try (NDManager scope = parameters.scope()) {
        float[] terms =
            Floats.concat(
                rows.weights, rows.shares, old == null ? new float[size] : old, reference);
        double[] settings = {
          loss.temperature(),
          parameters.scale,
          loss.clipLow(),
          loss.clipHigh(),
          loss.kl(),
          loss.entropyBonus(),
          old == null ? 0 : 1
        };
        return Torch.differentiate(
                scope,
                "accumulate",
                parameters.policy,
                gradients,
                layout(scope),
                scope.create(terms, new Shape(4, size)),
                scope.create(settings))
            .toFloatArray();
      }
    }

    private NDList layout(NDManager scope) {
      return new NDList(
          scope.create(rows.packed, new Shape(rows.rows, rows.width, 4)),
          scope.create(rows.scored, new Shape(size, 2)));
    }

    /** {@code results} has log-probabilities, entropies, and maybe losses and clips, in rows. */
    Sums sum(float[] results) {
      if (old == null) {
        old = Arrays.copyOf(results, size);
      }
      float[] all = Arrays.copyOf(results, 4 * size);
      Sums sums = Sums.NONE;
      for (int token = 0; token < size; token++) {
        int copies = rows.copies[token];
        double gap = loss.kl() > 0 ? reference[token] - all[token] : 0;
        sums =
            sums.plus(
                new Sums(
                    all[2 * size + token],
                    (double) rows.weights[token] * all[token],
                    (double) copies * all[size + token],
                    copies * (Math.expm1(gap) - gap),
                    all[3 * size + token] > 0 ? copies : 0));
      }
      return sums;
    }
  }
}
