package whetstone.internal.training;

import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import java.util.ArrayList;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.stream.IntStream;
import whetstone.internal.core.Checked;
import whetstone.internal.core.Key;
import whetstone.internal.core.Settings;
import whetstone.internal.model.Rollout;
import whetstone.internal.model.train.Loss;
import whetstone.internal.model.train.TrainingExample;
import whetstone.internal.model.train.TrainingExample.Response;

/**
 * The settings of GRPO's loss (DeepSeekMath, arXiv 2402.03300). A token's weight in the {@link
 * Loss} is its share times its rollout's advantage:
 *
 * <pre>advantage = (reward − group mean) / (sample standard deviation + 1e-6)</pre>
 */
public record GrpoObjective(
    @Key(
            name = "clip-low",
            help = "The probability ratio is clipped at 1 minus this.",
            fallback = "0.2",
            max = 1,
            positive = true)
        double clipLow,
    @Key(
            name = "clip-high",
            help = "The probability ratio is clipped at 1 plus this.",
            fallback = "0.2",
            max = 100,
            positive = true)
        double clipHigh,
    @Key(name = "averaging", help = "How the tokens' losses are averaged.", fallback = "token")
        Averaging averaging,
    @Key(
            name = "deviation",
            help = "Whose standard deviation divides the advantages.",
            fallback = "group")
        Deviation deviation,
    @Key(
            name = "kl",
            help = "The weight of the KL penalty against the stage's incoming model.",
            fallback = "0",
            max = 100)
        double kl,
    @Key(
            name = "entropy-bonus",
            help = "The weight of the entropy bonus.",
            fallback = "0",
            max = 100)
        double entropyBonus,
    @Key(
            name = "mask-truncated",
            help =
                "Leave truncated rollouts' tokens out of the loss. Their rewards still count in the advantages.")
        boolean maskTruncated,
    @Key(
            name = "mini-batches",
            help = "How many parts a batch's groups are dealt into, with an update for each.",
            fallback = "1",
            min = 1)
        int miniBatches,
    @Key(
            name = "passes",
            help = "How often those updates are made for each batch.",
            fallback = "1",
            min = 1)
        int passes,
    @Key(
            name = "importance-cap",
            help = "The most that a token's importance weight may be, or 0 for no such weights.",
            fallback = "2",
            max = 1e6)
        double importanceCap)
    implements Checked {

  /** What each token's loss is divided by. */
  public enum Averaging {
    /** The mini-batch's token count. */
    TOKEN,
    /** The number of rollouts, times the length of the token's own rollout. */
    SEQUENCE,
    /** The number of rollouts, times the token limit. */
    CONSTANT
  }

  /** The rewards whose standard deviation divides the advantages. */
  public enum Deviation {
    GROUP,
    BATCH,
    NONE
  }

  @Override
  public void check(Settings settings) {
    if (importanceCap > 0 && importanceCap < 1) {
      throw settings.wrong("importance-cap", "must be 1 or more, or 0 for no correction.");
    }
  }

  Loss loss(double temperature) {
    return new Loss(temperature, clipLow, clipHigh, kl, entropyBonus, importanceCap);
  }

  /** Whether a response has a gradient even where its advantage is 0. */
  boolean isRegularised() {
    return kl > 0 || entropyBonus > 0;
  }

  /** Each mini-batch's examples: one for each group that has a rollout in the loss. */
  List<List<TrainingExample>> splitIntoMiniBatches(List<RolloutGroup> groups, int maxTokens) {
    double standardDeviation =
        RolloutGroup.standardDeviation(
            groups.stream().flatMap(group -> group.rewards().stream()).toList());
    // Round-robin, since a sampler may draw one domain after another.
    ListMultimap<Integer, RolloutGroup> parts = LinkedListMultimap.create();
    IntStream.range(0, groups.size()).forEach(at -> parts.put(at % miniBatches, groups.get(at)));
    return parts.keySet().stream()
        .map(at -> examples(parts.get(at), standardDeviation, maxTokens))
        .toList();
  }

  private List<TrainingExample> examples(
      List<RolloutGroup> groups, double batchDeviation, int maxTokens) {
    IntSummaryStatistics lengths =
        groups.stream()
            .flatMap(group -> group.rollouts().stream())
            .filter(this::isInLoss)
            .mapToInt(rollout -> rollout.tokens().length)
            .summaryStatistics();
    List<TrainingExample> examples = new ArrayList<>();
    for (RolloutGroup group : groups) {
      double[] advantages =
          switch (deviation) {
            case GROUP -> group.advantages();
            case BATCH -> group.advantages(batchDeviation);
            case NONE -> group.advantages(1);
          };
      List<Response> responses = new ArrayList<>();
      for (int index = 0; index < advantages.length; index++) {
        Rollout rollout = group.rollouts().get(index);
        if (isInLoss(rollout)) {
          double divisor =
              switch (averaging) {
                case TOKEN -> (double) lengths.getSum();
                case SEQUENCE -> (double) lengths.getCount() * rollout.tokens().length;
                case CONSTANT -> (double) lengths.getCount() * maxTokens;
              };
          double weight = advantages[index] / divisor;
          responses.add(new Response(rollout.tokens(), weight, 1 / divisor, 1, rollout.logProbs()));
        }
      }
      if (!responses.isEmpty()) {
        examples.add(new TrainingExample(group.rollouts().get(0).prompt(), responses));
      }
    }
    return examples;
  }

  private boolean isInLoss(Rollout rollout) {
    return rollout.tokens().length > 0 && !(maskTruncated && rollout.truncated());
  }
}
