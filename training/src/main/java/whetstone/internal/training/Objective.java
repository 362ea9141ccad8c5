package whetstone.internal.training;

import com.fasterxml.jackson.annotation.JsonValue;
import com.google.common.collect.ImmutableMap;
import java.util.ArrayList;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import whetstone.internal.curation.Settings;
import whetstone.internal.model.Rollout;
import whetstone.internal.model.train.Example;
import whetstone.internal.model.train.Loss;

/**
 * The choices in GRPO's loss (DeepSeekMath, arXiv 2402.03300). A token's weight in the {@link Loss}
 * is its share times its rollout's advantage:
 *
 * <pre>advantage = (reward − group mean) / (sample standard deviation + 1e-6)</pre>
 *
 * @param maskTruncated leaves a truncated rollout's tokens out of the loss; its reward still counts
 *     in the mean and the deviation
 * @param miniBatches how many parts a batch's groups are dealt into, with an update for each
 * @param passes how often those updates are made
 * @param importanceCap the most that a token's importance weight may be, or 0 for no such weights
 */
public record Objective(
    double clipLow,
    double clipHigh,
    Averaging averaging,
    Deviation deviation,
    double kl,
    double entropyBonus,
    boolean maskTruncated,
    int miniBatches,
    int passes,
    double importanceCap) {
  public static final List<String> KEYS =
      List.of(
          "clip-low",
          "clip-high",
          "averaging",
          "deviation",
          "kl",
          "entropy-bonus",
          "mask-truncated",
          "mini-batches",
          "passes",
          "importance-cap");

  public static final Objective DEFAULT = of(Settings.flags(Map.of()));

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

  public static Objective of(Settings settings) {
    double cap = settings.number("importance-cap", 0, 1e6, 2);
    if (cap > 0 && cap < 1) {
      throw settings.wrong("importance-cap", "must be 1 or more, or 0 for no correction.");
    }
    return new Objective(
        settings.positive("clip-low", 1, 0.2),
        settings.positive("clip-high", 100, 0.2),
        settings.choice("averaging", Averaging.TOKEN),
        settings.choice("deviation", Deviation.GROUP),
        settings.number("kl", 0, 100, 0),
        settings.number("entropy-bonus", 0, 100, 0),
        settings.flag("mask-truncated"),
        settings.count("mini-batches", 1, 1),
        settings.count("passes", 1, 1),
        cap);
  }

  Loss loss(double temperature) {
    return new Loss(temperature, clipLow, clipHigh, kl, entropyBonus, importanceCap);
  }

  /** Whether a response has a gradient even where its advantage is 0. */
  boolean isRegularised() {
    return kl > 0 || entropyBonus > 0;
  }

  /** Each mini-batch's examples: one for each group that has a rollout in the loss. */
  List<List<Example>> deal(List<Group> groups, int maxTokens) {
    double spread =
        Group.spread(groups.stream().flatMap(group -> group.rewards().stream()).toList());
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

  private List<Example> examples(List<Group> groups, double batchSpread, int maxTokens) {
    IntSummaryStatistics lengths =
        groups.stream()
            .flatMap(group -> group.rollouts().stream())
            .filter(this::counts)
            .mapToInt(rollout -> rollout.tokens().length)
            .summaryStatistics();
    List<Example> examples = new ArrayList<>();
    for (Group group : groups) {
      double[] advantages =
          switch (deviation) {
            case GROUP -> group.advantages();
            case BATCH -> group.advantages(batchSpread);
            case NONE -> group.advantages(1);
          };
      List<Example.Response> responses = new ArrayList<>();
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
              new Example.Response(
                  rollout.tokens(),
                  advantages[index] / divisor,
                  1 / divisor,
                  1,
                  rollout.logProbs()));
        }
      }
      if (!responses.isEmpty()) {
        examples.add(new Example(group.rollouts().get(0).prompt(), responses));
      }
    }
    return examples;
  }

  private boolean counts(Rollout rollout) {
    return rollout.tokens().length > 0 && !(maskTruncated && rollout.truncated());
  }

  /** For a step's key: empty at the defaults. */
  @JsonValue
  Map<String, Object> key() {
    return Defaults.changed(all(), DEFAULT.all());
  }

  private Map<String, Object> all() {
    return ImmutableMap.of(
        "clip_low",
        clipLow,
        "clip_high",
        clipHigh,
        "averaging",
        averaging,
        "deviation",
        deviation,
        "kl",
        kl,
        "entropy_bonus",
        entropyBonus,
        "mask_truncated",
        maskTruncated,
        "mini_batches",
        miniBatches,
        "passes",
        passes,
        "importance_cap",
        importanceCap);
  }
}
