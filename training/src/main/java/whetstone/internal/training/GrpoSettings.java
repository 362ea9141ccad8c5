package whetstone.internal.training;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import whetstone.internal.curation.Settings;
import whetstone.internal.model.Sampling;
import whetstone.internal.model.train.TrainingEngine;
import whetstone.internal.sampling.Sampler;
import whetstone.internal.verify.FormatReward;
import whetstone.internal.verify.Scoring;

/**
 * One stage's training. Its JSON is part of the step's key, so a setting that earlier releases lack
 * is left out while it has its default.
 *
 * @param phases at least one; each after the first keeps only the hardest problems of the one
 *     before
 * @param rollouts the size of a group
 * @param refill the most times that a step draws again, to replace groups with equal rewards
 * @param replay the share of each batch that goes to hard problems of earlier stages
 * @param warmUpGroups how many problems the incoming policy is measured on before the first step
 * @param checkpointEvery 0 to go by the clock. It changes no result, so it is not in the step's key
 */
public record GrpoSettings(
    List<Phase> phases,
    int problemsPerStep,
    int rollouts,
    Sampling sampling,
    Sampler.Plan sampler,
    Optimiser optimiser,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) Objective objective,
    Scoring scoring,
    FormatReward formatReward,
    boolean shuffleRewards,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) int refill,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) double replay,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) int warmUpGroups,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) int evalEvery,
    @JsonIgnore int checkpointEvery) {

  public static final List<String> KEYS =
      Stream.concat(
              Stream.of(
                  "steps",
                  "then",
                  "problems-per-step",
                  "rollouts",
                  "max-tokens",
                  "temperature",
                  "sampler",
                  FormatReward.KEY,
                  "shuffle-rewards",
                  "refill",
                  "replay",
                  "warm-up-groups",
                  "eval-every",
                  "checkpoint-every"),
              Stream.concat(Optimiser.KEYS.stream(), Objective.KEYS.stream()))
          .toList();

  /** {@code steps} steps on at most {@code hardest} problems. */
  public record Phase(int hardest, int steps) {}

  /** Reads {@link #KEYS}; {@code sampling} has the token limit and temperature among them. */
  public static GrpoSettings of(Settings settings, Sampling sampling, Scoring scoring) {
    if (sampling.temperature() == 0) {
      throw settings.wrong(
          "temperature", "must be above 0: greedy rollouts are all alike, so they teach nothing.");
    }
    List<Phase> phases =
        new ArrayList<>(List.of(new Phase(Integer.MAX_VALUE, settings.count("steps", 1))));
    for (Settings phase : settings.blocks("then")) {
      phases.add(
          new Phase(phase.allow("hardest", "steps").count("hardest", 1), phase.count("steps", 1)));
    }
    Settings options = settings.block("sampler");
    Map<String, Sampler.Kind> kinds = Sampler.Kind.all();
    Sampler.Kind kind =
        requireNonNull(
            kinds.get(
                options.has("method") ? options.choice("method", kinds.keySet()) : "domain-aware"));
    return new GrpoSettings(
        phases,
        settings.count("problems-per-step", 1, 32),
        settings.count("rollouts", 2, 8),
        // Top-p would make the rollouts come from another distribution than the one being trained.
        new Sampling(sampling.maxTokens(), sampling.temperature(), 1, 0, sampling.stop()),
        kind.configure(options.allow(kind.options(), "method")),
        Optimiser.of(settings, 1e-6),
        Objective.of(settings),
        scoring,
        FormatReward.of(settings),
        settings.flag("shuffle-rewards"),
        settings.count("refill", 0, 0),
        settings.number("replay", 0, 0.9, 0),
        settings.count("warm-up-groups", 0, 0),
        settings.count("eval-every", 0, 0),
        settings.count("checkpoint-every", 1, 0));
  }

  public TrainingEngine.Options engineOptions(long seed) {
    return optimiser.options(objective.kl() > 0, seed);
  }

  public int steps() {
    return phases.stream().mapToInt(Phase::steps).sum();
  }
}
