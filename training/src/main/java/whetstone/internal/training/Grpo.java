package whetstone.internal.training;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.dataset.ArrowTable;
import whetstone.internal.model.train.TrainableModel;

/**
 * One stage of group relative policy optimisation (DeepSeekMath, arXiv 2402.03300). In each step
 * the {@link Curriculum} collects a batch from the current weights, and the {@link Update} learns
 * from it. Nothing that a step does or logs depends on the clock, so it can be repeated exactly.
 */
public final class Grpo {
  private final GrpoSettings settings;
  private final TrainableModel model;
  private final long seed;
  private final Journal journal;
  private final @Nullable HeldOut heldOut;
  private final Curriculum curriculum;
  private final Diagnosis diagnosis;
  private int step;
  private int updates;

  /**
   * What a stage trains on.
   *
   * @param replayed hard problems of earlier stages
   * @param heldOut what to measure every {@code eval-every} steps
   */
  public record Problems(
      ArrowTable own, @Nullable ArrowTable replayed, @Nullable HeldOut heldOut) {}

  /** {@code updates} counts the steps that changed the weights. */
  public record Result(int updates, List<String> warnings) {}

  /** {@code seed} must differ between stages. */
  public Grpo(
      GrpoSettings settings, TrainableModel model, Problems problems, long seed, Journal journal) {
    this.settings = settings;
    this.model = model;
    this.seed = seed;
    this.journal = journal;
    this.heldOut = problems.heldOut();
    this.curriculum = new Curriculum(settings, model, problems.own(), problems.replayed(), seed);
    this.diagnosis = new Diagnosis(settings, journal.stage(), journal::note);
  }

  /** Runs the steps after the latest of {@code checkpoints}, or all if there is none. */
  public Result train(Checkpoints checkpoints) throws IOException {
    try (Update update = new Update(settings, model, seed, journal::note)) {
      if (!checkpoints.restore((state, tensors) -> restore(state, tensors, update))
          && heldOut != null) {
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

  private void step(Update update) {
    Experience batch = curriculum.collect(++step);
    diagnosis.observe(step, batch.all());
    Update.Result result = update.apply(batch.groups(), step);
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
        ? metrics.set("held_out", heldOut.measure(model, settings.scoring()))
        : metrics;
  }

  private ObjectNode state() {
    ObjectNode state = Json.object().put("updates", updates);
    state.set("curriculum", curriculum.state());
    return state.set("diagnosis", diagnosis.state());
  }

  private void restore(JsonNode state, Path tensors, Update update) {
    step = state.required("step").asInt();
    updates = state.required("updates").asInt();
    curriculum.restore(state.required("curriculum"));
    diagnosis.restore(state.required("diagnosis"));
    update.restore(tensors);
  }
}
