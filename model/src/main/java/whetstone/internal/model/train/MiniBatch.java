package whetstone.internal.model.train;

import java.util.IdentityHashMap;
import java.util.List;
import whetstone.internal.model.torch.HostTensor;
import whetstone.internal.model.train.TrainingExample.Response;

/**
 * The examples of one update. Their old log-probabilities are those of the first time that they are
 * measured or accumulated.
 */
public final class MiniBatch {
  private static final int TERMS = 5;
  private static final float[] UNKNOWN = {};

  final List<TrainingExample> examples;
  final Loss loss;

  private final TrainingEngine engine;

  // By response, since running out of memory cuts the examples into other micro-batches.
  private final IdentityHashMap<Response, float[]> old = new IdentityHashMap<>();
  private final IdentityHashMap<Response, float[]> reference = new IdentityHashMap<>();

  /**
   * Sums over response tokens, of the policy as it was at the time.
   *
   * @param likelihood Σ weight · log p
   * @param kl 0 unless the loss has that term
   * @param clipped how many tokens had their ratio clipped
   * @param compared how many tokens have a rollout log-probability
   * @param gap Σ |log p_old − log p_rollout| over those
   * @param capped how many of those have their importance weight cut to the cap
   */
  public record Sums(
      double loss,
      double likelihood,
      double entropy,
      double kl,
      long clipped,
      long compared,
      double gap,
      long capped) {
    public static final Sums NONE = new Sums(0, 0, 0, 0, 0, 0, 0, 0);

    public Sums plus(Sums more) {
      return new Sums(
          loss + more.loss,
          likelihood + more.likelihood,
          entropy + more.entropy,
          kl + more.kl,
          clipped + more.clipped,
          compared + more.compared,
          gap + more.gap,
          capped + more.capped);
    }
  }

  /**
   * A pass's results for one response. Each token has {@code columns} numbers: its log-probability
   * and entropy, and after a backward pass its loss and whether it was clipped.
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
  record Scores(Response response, float[] numbers, int columns) {
    float at(int token, int column) {
      return column < columns ? numbers[token * columns + column] : 0;
    }

    float[] logProbs() {
      float[] logProbs = new float[response.tokens().length];
      for (int token = 0; token < logProbs.length; token++) {
        logProbs[token] = at(token, 0);
      }
      return logProbs;
    }
  }

  MiniBatch(TrainingEngine engine, List<TrainingExample> examples, Loss loss) {
    this.engine = engine;
    this.examples = examples;
    this.loss = loss;
    if (loss.kl() > 0) {
      engine
          .measure(this, true)
          .forEach(scores -> reference.put(scores.response, scores.logProbs()));
    }
  }

  /** A forward pass alone, which leaves the loss and the clipped tokens at 0. */
  public Sums measure() {
    return engine.measure(this, false).stream().map(this::sum).reduce(Sums.NONE, Sums::plus);
  }

  /** Adds the gradient to the engine's next update. */
  public Sums accumulate() {
    return engine.accumulate(this).stream().map(this::sum).reduce(Sums.NONE, Sums::plus);
  }

  /** The scripts' argument {@code terms}. */
  HostTensor terms(MicroBatch micro) {
    float[] terms = new float[TERMS * micro.scoredTokens()];
    int at = 0;
    for (Response response : micro.responses) {
      List<float[]> logProbs =
          List.of(
              old.getOrDefault(response, UNKNOWN),
              reference.getOrDefault(response, UNKNOWN),
              response.rolloutLogProbs());
      for (int token = 0; token < response.tokens().length; token++) {
        terms[at++] = (float) response.weight();
        terms[at++] = (float) response.share();
        for (float[] known : logProbs) {
          terms[at++] = known.length == 0 ? Float.NaN : known[token];
        }
      }
    }
    return new HostTensor(terms, micro.scoredTokens(), TERMS);
  }

  private Sums sum(Scores scores) {
    Response response = scores.response;
    float[] before = old.computeIfAbsent(response, first -> scores.logProbs());
    float[] referenceLogProbs = reference.getOrDefault(response, UNKNOWN);
    float[] sampled = response.rolloutLogProbs();
    int copies = response.copies();
    Sums sums = Sums.NONE;
    for (int token = 0; token < before.length; token++) {
      double fromReference =
          referenceLogProbs.length == 0 ? 0 : referenceLogProbs[token] - scores.at(token, 0);
      double fromRollout = sampled.length == 0 ? 0 : before[token] - sampled[token];
      sums =
          sums.plus(
              new Sums(
                  scores.at(token, 2),
                  response.weight() * scores.at(token, 0),
                  (double) copies * scores.at(token, 1),
                  copies * (Math.expm1(fromReference) - fromReference),
                  scores.at(token, 3) > 0 ? copies : 0,
                  sampled.length == 0 ? 0 : copies,
                  copies * Math.abs(fromRollout),
                  loss.importanceCap() > 0 && Math.exp(fromRollout) > loss.importanceCap()
                      ? copies
                      : 0));
    }
    return sums;
  }
}
