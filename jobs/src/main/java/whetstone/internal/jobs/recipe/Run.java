package whetstone.internal.jobs.recipe;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigRenderOptions;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.curation.storage.OwnedFolder;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.jobs.decontam.Benchmarks;
import whetstone.internal.jobs.report.Report;
import whetstone.internal.jobs.steps.Evaluation;
import whetstone.internal.jobs.steps.Model;

/** Takes a recipe through its steps, in one run folder. */
public final class Run {

  private final ConfigObject resolved;
  private final Recipe recipe;
  private final Location out;
  private final Cluster cluster;
  private final Summary summary;

  /** Checks the recipe and the folder, and writes nothing. */
  public Run(ConfigObject resolved, Location out, Cluster cluster) {
    this.summary = new Summary(out);
    this.resolved = resolved;
    this.recipe = new Recipe(resolved, out);
    this.out = out;
    this.cluster = cluster;
    OwnedFolder.check(out, "run");
    if (recipe.model != null
        && Location.of(recipe.model).address().startsWith(out.address() + "/")) {
      throw recipe.settings.wrong(
          "model",
          "lies within %s, where this run could overwrite it. Name another folder with --out."
              .formatted(out));
    }
  }

  /** Every step. */
  public Summary whole() {
    Benchmarks checked = Curation.check(recipe, cluster.console());
    Model named = begin(/* curates= */ true);
    Curation curation = Curation.run(recipe, checked, cluster, out, summary);
    // A dataset from elsewhere was not cleaned of this recipe's held-out problems, so it is now.
    return finish(
        named,
        curation.heldOut(),
        (own, folder) ->
            own == null
                ? curation.pool()
                : summary.count(
                    recipe.decontam.run(
                        cluster, own, curation.benchmarks(), folder.resolve(Curation.POOL))));
  }

  /** The warm-up and the stages, on the datasets that they name or else on the run folder's own. */
  public Summary stages() {
    Recipe.Curated curated = recipe.curatedIn(out);
    return finish(
        begin(/* curates= */ false),
        curated.heldOut(),
        (own, folder) -> own != null ? own : requireNonNull(curated.pool()));
  }

  /** Makes the checks that {@link #whole} starts with, for a run whose turn is hours away. */
  public void check() {
    Curation.check(recipe, cluster.console());
    openModels();
  }

  /** Refuses a model that would fail later, and returns the one that the recipe names, if any. */
  private @Nullable Model openModels() {
    recipe.checkTrainers(recipe.backend);
    recipe.stages.stream()
        .map(Stage::estimation)
        .filter(Objects::nonNull)
        .forEach(estimation -> estimation.openStrong(recipe.backend, cluster.console()));
    return recipe.model == null
        ? null
        : External.open(recipe.model, recipe, out, cluster.console());
  }

  /** Opens the models, and only then starts writing. */
  private @Nullable Model begin(boolean curates) {
    Model named = openModels();
    cluster.claim(out, "run");
    summary.begin(curates);
    out.resolve(RunFolder.SUMMARY).delete();
    out.resolve(Report.FILE).delete();
    out.resolve(RunFolder.RECIPE)
        .write(resolved.render(ConfigRenderOptions.concise().setFormatted(true).setJson(false)));
    return named;
  }

  private Summary finish(@Nullable Model named, @Nullable Dataset heldOut, Training.Pools pools) {
    Training training = new Training(recipe, cluster, out, summary, pools);
    Model model = recipe.scratch != null ? training.fromScratch(recipe.scratch) : named;
    if (model != null) {
      model = recipe.warmUp == null ? model : training.warmUp(recipe.warmUp, model);
      evaluate("before", heldOut, model);
      Stages stages = new Stages(recipe, cluster, out, summary, pools, training, heldOut);
      for (int index = 0; model != null && index < recipe.stages.size(); index++) {
        summary.endedWith(model);
        model = stages.run(recipe.stages.get(index), model);
      }
    }
    if (model != null) {
      evaluate("after", heldOut, model);
      summary.endedWith(model);
    }
    out.resolve(RunFolder.SUMMARY).write(summary.json().toPrettyString() + "\n");
    out.resolve(RunFolder.PROGRESS).delete();
    Report.writeOrWarn(out, cluster.console());
    return summary;
  }

  private void evaluate(String when, @Nullable Dataset heldOut, Model model) {
    if (heldOut != null) {
      Location folder = out.resolve("eval").resolve(when);
      Evaluation evaluation = recipe.evaluation;
      JsonNode figures =
          Receipt.obtain(
              cluster.console(),
              folder,
              evaluation.step(heldOut, model),
              List.of(),
              () -> evaluation.run(cluster, folder.toString(), heldOut, model));
      summary.evaluated(when, figures);
      Evaluation.warnings(figures)
          .forEach(warning -> summary.warn("Held-out, %s GRPO: %s".formatted(when, warning)));
    }
  }
}
