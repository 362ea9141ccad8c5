package whetstone.internal.training;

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

/**
 * The choices in GRPO's loss (DeepSeekMath, arXiv 2402.03300). A token's weight in the {@link Loss}
 * is its share times its rollout's advantage:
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

  /** What a token's share of a mini-batch is 1 over. */
  public enum Averaging {
    /** All tokens. */
    TOKEN,
    /** The rollouts, times its own rollout's length. */
    SEQUENCE,
    /** The rollouts, times the token limit. */
    CONSTANT
  }

  /** Whose rewards the standard deviation is of. */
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
  List<List<TrainingExample>> deal(List<RolloutGroup> groups, int maxTokens) {
    double spread =
        RolloutGroup.spread(groups.stream().flatMap(group -> group.rewards().stream()).toList());
    // In turn, since a sampler may draw one domain after another.
    return IntStream.range(0, Math.min(miniBatches, groups.size()))
        .mapToObj(
            first ->
                IntStream.range(0, groups.size())
                    .filter(index -> index % miniBatches == first)
                    .mapToObj(groups::get)
                    .toList())
        .map(part -> examples(part, spread, maxTokens))
        .toList();
  }

  private List<TrainingExample> examples(
      List<RolloutGroup> groups, double batchSpread, int maxTokens) {
    IntSummaryStatistics lengths =
        groups.stream()
            .flatMap(group -> group.rollouts().stream())
            .filter(this::counts)
            .mapToInt(rollout -> rollout.tokens().length)
            .summaryStatistics();
    List<TrainingExample> examples = new ArrayList<>();
    for (RolloutGroup group : groups) {
      double[] advantages =
          switch (deviation) {
            case GROUP -> group.advantages();
            case BATCH -> group.advantages(batchSpread);
            case NONE -> group.advantages(1);
          };
      List<TrainingExample.Response> responses = new ArrayList<>();
      for (int index = 0; index < advantages.length; index++) {
        Rollout rollout = group.rollouts().get(index);
        if (counts(rollout)) {
          double divisor =
              switch (averaging) {
                case TOKEN -> (double) lengths.getSum();
                case SEQUENCE -> (double) lengths.getCount() * rollout.tokens().length;
                case CONSTANT -> (double) lengths.getCount() * maxTokens;
              };
          responses.add(
              new TrainingExample.Response(
                  rollout.tokens(),
                  advantages[index] / divisor,
                  1 / divisor,
                  1,
                  rollout.logProbs()));
        }
      }
      if (!responses.isEmpty()) {
        examples.add(new TrainingExample(group.rollouts().get(0).prompt(), responses));
      }
    }
    return examples;
  }

  private boolean counts(Rollout rollout) {
    return rollout.tokens().length > 0 && !(maskTruncated && rollout.truncated());
  }
}
