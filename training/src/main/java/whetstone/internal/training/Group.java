package whetstone.internal.training;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import whetstone.internal.curation.Problem;
import whetstone.internal.model.Example;
import whetstone.internal.model.Rollout;
import whetstone.internal.sampling.Posterior;
import whetstone.internal.verify.Verifiers;
import whetstone.verify.Verdict;

/**
 * The rollouts of one problem in one step, with their rewards. Those with no verdict are left out.
 *
 * <pre>advantage = (reward − group mean) / (group sample standard deviation + 1e-6)</pre>
 */
record Group(List<Rollout> rollouts, List<Double> rewards) {
  static Group score(Problem problem, List<Rollout> sampled) {
    List<Rollout> rollouts = new ArrayList<>();
    List<Double> rewards = new ArrayList<>();
    for (Rollout rollout : sampled) {
      Verdict verdict = Verifiers.score(problem, rollout.text(), rollout.truncated());
      if (verdict.correct() != null) {
        rollouts.add(rollout);
        rewards.add(verdict.reward());
      }
    }
    return new Group(rollouts, rewards);
  }

  /** NaN if no rollout had a verdict. */
  double meanReward() {
    return rewards.stream().mapToDouble(Double::doubleValue).average().orElse(Double.NaN);
  }

  Posterior posterior() {
    return new Posterior(Collections.frequency(rewards, 1.0), rewards.size());
  }

  /** Equal rewards have advantages of 0, so such a group needs no forward or backward pass. */
  boolean hasSignal() {
    return rewards.stream().distinct().count() > 1;
  }

  double[] advantages() {
    double mean = meanReward();
    double squares = rewards.stream().mapToDouble(reward -> Math.pow(reward - mean, 2)).sum();
    double deviation = Math.sqrt(squares / Math.max(1, rewards.size() - 1));
    return rewards.stream().mapToDouble(reward -> (reward - mean) / (deviation + 1e-6)).toArray();
  }

  /** The same rewards on the wrong rollouts: the control that shows a gain to come from them. */
  Group shuffled(long seed) {
    List<Double> shuffled = new ArrayList<>(rewards);
    Collections.shuffle(shuffled, new Random(seed));
    return new Group(rollouts, shuffled);
  }

  /** Each token's weight is its rollout's advantage over {@code batchTokens}. */
  Example example(long batchTokens) {
    double[] advantages = advantages();
    return new Example(
        rollouts.get(0).prompt(),
        IntStream.range(0, advantages.length)
            .mapToObj(
                index ->
                    new Example.Response(
                        rollouts.get(index).tokens(), advantages[index] / batchTokens))
            .toList());
  }
}
