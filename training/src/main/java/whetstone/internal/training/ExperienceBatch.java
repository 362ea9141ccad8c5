package whetstone.internal.training;

import whetstone.internal.sampling.stats.Posterior;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Json;
import whetstone.internal.model.Rollout;
import whetstone.internal.sampling.stats.RewardHistory;

/**
 * What one step collected.
 *
 * @param groups those to learn from
 * @param all every draw, also those that a refill replaced
 * @param weights each domain's share as the sampler set it; empty if it sets none
 * @param warmUpTokens generated before the first step, which is charged with them
 */
record ExperienceBatch(
    List<RolloutGroup> groups,
    List<DrawnProblem> all,
    List<RewardHistory.Entry> history,
    Map<String, Double> weights,
    long warmUpTokens) {
  private static final int GRAM = 4;

  /** Of all draws: the refilled batch alone would show half right, however good the policy is. */
  ObjectNode metrics() {
    List<Rollout> rollouts = all.stream().flatMap(draw -> draw.sampled().stream()).toList();
    List<RolloutGroup> scored = all.stream().map(DrawnProblem::group).toList();
    DoubleSummaryStatistics rewards =
        scored.stream()
            .flatMap(group -> group.rewards().stream())
            .mapToDouble(Double::doubleValue)
            .summaryStatistics();
    Posterior unhinted = all.stream().map(draw -> draw.outcome().unhintedCounts()).reduce(Posterior.NONE, Posterior::plus);
    long tokens = all.stream().mapToLong(DrawnProblem::tokens).sum();
    double count = rollouts.size();
    return Json.object()
        .put("tokens", tokens + warmUpTokens)
        .put("reward", rewards.getAverage())
        .put("pass_rate", unhinted.rollouts() == 0 ? null : unhinted.passRate())
        .put("length", tokens / count)
        .put("truncated", rollouts.stream().filter(Rollout::truncated).count() / count)
        .put(
            "repetition",
            rollouts.stream().mapToDouble(rollout -> repetition(rollout.tokens())).sum() / count)
        .put("undecided", 1 - rewards.getCount() / count)
        .put(
            "no_signal",
            scored.stream().filter(group -> !group.hasSignal()).count() / (double) all.size())
        .put("refilled", all.size() - groups.size())
        .put("replayed", all.stream().filter(DrawnProblem::replayed).count())
        .set("domain_weights", Json.tree(weights.isEmpty() ? shares() : weights));
  }

  /** The share of a response's runs of four tokens that it has had before. */
  static double repetition(int[] tokens) {
    long[] grams = new long[Math.max(0, tokens.length - GRAM + 1)];
    for (int start = 0; start < grams.length; start++) {
      for (int offset = 0; offset < GRAM; offset++) {
        grams[start] = Hashes.chain(grams[start], tokens[start + offset]);
      }
    }
    Arrays.sort(grams);
    long repeats =
        IntStream.range(1, grams.length).filter(at -> grams[at] == grams[at - 1]).count();
    return (double) repeats / Math.max(1, grams.length);
  }

  private Map<String, Double> shares() {
    Map<String, Double> shares = new TreeMap<>();
    all.forEach(draw -> shares.merge(draw.problem().domain(), 1.0, Double::sum));
    shares.replaceAll((domain, draws) -> draws / all.size());
    return shares;
  }
}
