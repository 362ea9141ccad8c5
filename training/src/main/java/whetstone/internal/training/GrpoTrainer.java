package whetstone.internal.training;

import whetstone.internal.model.Policy;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Json;
import whetstone.internal.model.train.TrainableModel;
import whetstone.internal.storage.dataset.ArrowTable;

/**
 * One stage of group relative policy optimisation (DeepSeekMath, arXiv 2402.03300). In each step
 * the {@link RolloutCollector} collects a batch from the current weights, and the {@link
 * PolicyUpdater} learns from it. Nothing that a step does or logs depends on the clock, so it can
 * be repeated exactly.
 */
public final class GrpoTrainer {
  private final GrpoSettings settings;
  private final TrainableModel model;
  private final Policy policy;
private final long seed;
  private final MetricsLogger journal;
  private final @Nullable HeldOutEvaluator heldOut;
  private final RolloutCollector curriculum;
  private final NoSignalDetector diagnosis;
  private int step;
  private int updates;

  /**
   * What a stage trains on.
   *
   * @param replayed hard problems of earlier stages
   * @param heldOut what to measure every {@code eval-every} steps
   */
  public record Problems(
      ArrowTable own, @Nullable ArrowTable replayed, @Nullable HeldOutEvaluator heldOut) {}

  /** {@code updates} counts the steps that changed the weights. */
  public record Result(int updates, List<String> warnings) {}

  /** {@code policy} generates the rollouts, and is given {@code model}'s weights after each step. {@code seed} must differ between stages. */
  public GrpoTrainer(
      GrpoSettings settings,
      TrainableModel model, Policy policy, Problems problems,
      long seed,
      MetricsLogger journal) {
    this.settings = settings;
    this.model = model;
this.policy = policy;
    this.seed = seed;
    this.journal = journal;
    this.heldOut = problems.heldOut();
    this.curriculum =
        new RolloutCollector(settings, policy, problems.own(), problems.replayed(), seed);
    this.diagnosis = new NoSignalDetector(settings, journal.stage(), journal::note);
  }

  /** Runs the steps after the latest of {@code checkpoints}, or all if there is none. */
  public Result train(CheckpointStore checkpoints) throws IOException {
    try (PolicyUpdater update = new PolicyUpdater(settings, model, seed, journal::note)) {
      boolean resumed = checkpoints.restore((state, tensors) -> restore(state, tensors, update));
policy.updateWeights(model);
if (!resumed && heldOut != null) {
        journal.step(0, measured(Json.object().put("tokens", 0)), "");
      }
      while (step < settings.steps()) {
        step(update);
        if (step < settings.steps() && checkpoints.due(step)) {
          checkpoints.save(step, journal, state(), update::save);
        }
      }
    }
    return new Result(updates, diagnosis.warnings());
  }

  private void step(PolicyUpdater update) {
    ExperienceBatch batch = curriculum.collect(++step);
    diagnosis.observe(step, batch.all());
    PolicyUpdater.Result result = update.apply(batch.groups(), step);
    policy.updateWeights(model);
updates += result.changed() ? 1 : 0;

    batch.history().forEach(journal::reward);
    ObjectNode metrics = batch.metrics().setAll(result.metrics());
    journal.step(
        step,
        measured(metrics),
        String.format(Locale.ROOT, "reward %.2f", metrics.path("reward").asDouble()));
  }

  private ObjectNode measured(ObjectNode metrics) {
    return heldOut != null && (step % settings.evalEvery() == 0 || step == settings.steps())
        ? metrics.set("held_out", heldOut.measure(policy, settings.scoring()))
        : metrics;
  }

  private ObjectNode state() {
    ObjectNode state = Json.object().put("updates", updates);
    state.set("curriculum", curriculum.state());
    return state.set("diagnosis", diagnosis.state());
  }

  private void restore(JsonNode state, Path tensors, PolicyUpdater update) throws IOException {
    step = state.required("step").asInt();
    updates = state.required("updates").asInt();
    curriculum.restore(state.required("curriculum"));
    diagnosis.restore(state.required("diagnosis"));
    update.restore(tensors);
  }
}
