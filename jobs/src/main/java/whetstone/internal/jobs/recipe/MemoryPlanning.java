package whetstone.internal.jobs.recipe;

import com.google.common.base.Suppliers;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import whetstone.internal.jobs.steps.SamplingKeys;
import whetstone.internal.model.Sampling;
import whetstone.internal.model.files.Architecture;
import whetstone.internal.model.train.TrainingEngine;
import whetstone.internal.training.GrpoSettings;
import whetstone.internal.training.WarmUp;

/**
 * Follows a dry run's model from step to step, and forecasts the memory of each step that runs it.
 */
final class MemoryPlanning {
  private final Recipe recipe;
  private final List<Plan.Memory> lines = new ArrayList<>();
  private Supplier<Optional<Architecture>> model = Optional::empty;
  private boolean leftOut;

  MemoryPlanning(Recipe recipe) {
    this.recipe = recipe;
    if (recipe.scratch != null) {
      Architecture scratch = Architecture.of("scratch-model", recipe.scratch.config());
      model = () -> Optional.of(scratch);
    }
    // A run that has got past an external stage may no longer have the model that it began with.
    if (recipe.stages.stream()
        .noneMatch(stage -> stage.external() != null && stage.external().model() != null)) {
      follow(recipe.model);
    }
  }

  /**
   * Later steps run the model of this name. With null, they run one of the same shape as before.
   */
  void follow(@Nullable String name) {
    if (name != null) {
      model = Suppliers.memoize(() -> LocalModels.architecture(name));
    }
  }

  void generate(String step, long problems, int rollouts, Sampling sampling) {
    add(step, null, problems, rollouts, sampling.maxTokens());
  }

  /** Takes solutions to be as long as generated responses may be. */
  void warmUp(WarmUp warmUp) {
    add(
        "warm-up",
        warmUp.optimiser().options(false, 0),
        warmUp.problemsPerStep(),
        0,
        SamplingKeys.read(recipe.generation).maxTokens());
  }

  void grpo(String step, GrpoSettings settings) {
    add(
        step,
        settings.engineOptions(0),
        settings.problemsPerStep(),
        settings.rollouts(),
        settings.sampling().maxTokens());
  }

  private void add(
      String step,
      TrainingEngine.@Nullable Options training,
      long prompts,
      int rollouts,
      int maxTokens) {
    leftOut |= model.get().isEmpty();
    model
        .get()
        .ifPresent(
            known ->
                lines.add(
                    new MemoryForecast(
                            known,
                            MemoryForecast.hardware(recipe.backend),
                            training,
                            prompts,
                            rollouts,
                            maxTokens)
                        .line(step)));
  }

  List<Plan.Memory> lines() {
    return List.copyOf(lines);
  }

  List<String> notes() {
    List<String> notes = new ArrayList<>();
    if (!lines.isEmpty()) {
      notes.add(
          "Memory is for prompts of %d tokens and responses that reach max-tokens."
              .formatted(MemoryForecast.PROMPT_TOKENS));
    }
    if (leftOut) {
      notes.add(
          "Memory is left out where the model is on a server, or its config.json cannot be read from here.");
    }
    return notes;
  }
}
