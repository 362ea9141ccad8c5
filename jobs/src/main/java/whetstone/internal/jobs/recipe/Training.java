package whetstone.internal.jobs.recipe;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Lists;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.Hashes;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Progress;
import whetstone.internal.curation.dataset.ArrowTable;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Step;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.curation.storage.OwnedFolder;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.jobs.steps.Evaluation;
import whetstone.internal.jobs.steps.Model;
import whetstone.internal.jobs.steps.Sample;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.files.ScratchModel;
import whetstone.internal.model.train.TrainableModel;
import whetstone.internal.training.Checkpoints;
import whetstone.internal.training.Grpo;
import whetstone.internal.training.GrpoSettings;
import whetstone.internal.training.HeldOut;
import whetstone.internal.training.Journal;
import whetstone.internal.training.WarmUp;
import whetstone.internal.training.Workspace;

/** Makes a run's checkpoints: from nothing, by warm-up, and by GRPO. */
final class Training {
  private static final int VERSION = 1;
  private static final String CHECKPOINT = "checkpoint";

  private static final List<String> OUTPUTS = List.of(CHECKPOINT, Journal.METRICS, Journal.REWARDS);

  private final Recipe recipe;
  private final Cluster cluster;
  private final Location out;
  private final Summary summary;
  private final Pools pools;
  private final StringBuilder metrics = new StringBuilder();

  /** Gives the problems that the step in {@code folder} starts from, given the dataset it names. */
  interface Pools {
    Dataset of(@Nullable Dataset named, Location folder);
  }

  Training(Recipe recipe, Cluster cluster, Location out, Summary summary, Pools pools) {
    this.recipe = recipe;
    this.cluster = cluster;
    this.out = out;
    this.summary = summary;
    this.pools = pools;
  }

  Model fromScratch(ScratchModel scratch) {
    Location folder = out.resolve("scratch-model");
    long seed = Hashes.seed(recipe.seed, "initialisation");
    Receipt.obtain(
        cluster.console(),
        folder,
        new Step("scratch-model", VERSION, List.of(scratch, seed)),
        List.of(CHECKPOINT),
        () -> {
          try (Workspace here = new Workspace(folder)) {
            scratch.write(checkpoint(here), seed);
            here.store(List.of(CHECKPOINT));
            return Json.object()
                .put("parameters", ModelFiles.open(checkpoint(here).toString()).parameters());
          }
        });
    return saved(folder, null);
  }

  Model warmUp(WarmUp warmUp, Model model) {
    Location folder = out.resolve("warm-up");
    OwnedFolder.claim(folder, "warm-up");
    long seed = Hashes.seed(recipe.seed, "warm-up");
    Dataset problems =
        summary.count(
            new Sample(recipe.warmUpLimit, true, seed)
                .run(cluster, pools.of(recipe.warmUpDataset, folder), folder.resolve("dataset")));
    Receipt.obtain(
        cluster.console(),
        folder,
        step("warm-up", warmUp, seed, problems, model, recipe.scoring.instructionsFingerprint()),
        OUTPUTS,
        () -> {
          try (Workspace here = new Workspace(folder);
              TrainableModel trained = model.trainable();
              ArrowTable table = new ArrowTable(problems);
              Progress progress = progress(folder, 0, warmUp.steps());
              Journal journal = new Journal(here.path(), folder.name(), progress)) {
            warmUp.train(trained, table, recipe.scoring, seed, journal);
            trained.save(checkpoint(here), warmUp.optimiser().save(), model.whole().address());
            here.store(OUTPUTS);
            return Json.object().put("updates", warmUp.steps());
          }
        });
    gatherMetrics(folder);
    return saved(folder, model.whole());
  }

  /** A checkpoint, with the problems and the reward history that made it. */
  record Trained(Model model, Dataset problems, Location history) {}

  /**
   * Trains with GRPO in {@code folder}, which must be claimed as a stage's.
   *
   * @param earlier the stages before, whose hard problems it may replay
   * @param heldOut what it evaluates on as it goes, if it is asked to
   */
  Trained grpo(
      Location folder,
      GrpoSettings settings,
      long seed,
      Dataset problems,
      Model model,
      List<Trained> earlier,
      @Nullable Dataset heldOut) {
    Dataset replayed = replayed(folder, settings, earlier);
    Dataset measured = settings.evalEvery() > 0 ? heldOut : null;
    List<String> inputs = new ArrayList<>(List.of(recipe.scoring.fingerprint()));
    if (replayed != null) {
      inputs.add(replayed.fingerprint());
    }
    if (measured != null) {
      inputs.add(recipe.evaluation.step(measured, model).key());
    } else if (settings.evalEvery() > 0) {
      cluster.console().note(folder + ": eval-every does nothing here, with no held-out problems");
    }
    Step step = step("stage", settings, seed, problems, model, inputs.toArray(String[]::new));
    JsonNode results =
        Receipt.obtain(
            cluster.console(),
            folder,
            step,
            List.of(CHECKPOINT),
            Journal.LOGS,
            () -> {
              try (Workspace here = new Workspace(folder)) {
                Consumer<String> notes = cluster.console()::note;
                Checkpoints checkpoints =
                    new Checkpoints(here, step.key(), settings.checkpointEvery(), notes);
                try (TrainableModel trained = model.trainable();
                    ArrowTable own = new ArrowTable(problems);
                    ArrowTable old = replayed == null ? null : new ArrowTable(replayed);
                    Progress progress = progress(folder, checkpoints.step(), settings.steps());
                    Journal journal =
                        new Journal(
                            here.path(), name(folder), progress, notes, checkpoints.logs())) {
                  Grpo.Result result =
                      new Grpo(
                              settings,
                              trained,
                              new Grpo.Problems(own, old, curve(measured)),
                              seed,
                              journal)
                          .train(checkpoints);
                  trained.save(
                      checkpoint(here), settings.optimiser().save(), model.whole().address());
                  here.store(OUTPUTS);
                  return (ObjectNode) Json.tree(result);
                }
              }
            });
    // Only now that the receipt stands: a kill while the model is written must still find one.
    Checkpoints.delete(folder);
    gatherMetrics(folder);
    if (results.path("updates").asInt() == 0) {
      summary.warn(
          "The stage %s learned nothing: in every group, all rollouts had the same reward or no verdict."
              .formatted(name(folder)));
    }
    results.path("warnings").forEach(warning -> summary.warn(warning.asText()));
    return new Trained(saved(folder, model.whole()), problems, folder.resolve(Journal.REWARDS));
  }

  /** Removes what an earlier run trained in {@code folder}, which must not pass for this run's. */
  void withdraw(Location folder) {
    Checkpoints.delete(folder);
    Receipt.withdraw(folder, OUTPUTS);
  }

  private @Nullable Dataset replayed(
      Location folder, GrpoSettings settings, List<Trained> earlier) {
    if (settings.replay() == 0) {
      return null;
    }
    if (earlier.isEmpty()) {
      cluster.console().note(folder + ": replay does nothing here, with no earlier stage");
      return null;
    }
    Dataset hard = summary.count(Replay.gather(earlier, folder.resolve("replay")));
    if (hard.size() == 0) {
      summary.warn(
          "The stage %s replayed nothing: no problem of an earlier stage was solved at least once and ended under half right."
              .formatted(name(folder)));
    }
    return hard;
  }

  private @Nullable HeldOut curve(@Nullable Dataset heldOut) {
    Evaluation eval = recipe.evaluation;
    return heldOut == null
        ? null
        : new HeldOut(heldOut.problems(), eval.rollouts(), eval.sampling(), eval.seed());
  }

  /** Shows only the steps that are left, so that the rate is this run's. */
  private Progress progress(Location folder, int before, int steps) {
    Progress shown = cluster.console().progress(folder.toString(), steps - before, "steps");
    return new Progress() {
      @Override
      public void reached(long done, String detail) {
        cluster.stopIfLost();
        shown.reached(done - before, detail);
      }

      @Override
      public void close() {
        shown.close();
      }
    };
  }

  private void gatherMetrics(Location folder) {
    out.resolve(Journal.METRICS)
        .write(metrics.append(folder.resolve(Journal.METRICS).read()).toString());
  }

  /** A stage's name, or {@code NAME/probe}. */
  private String name(Location folder) {
    return folder.address().substring(out.resolve("stages/").address().length());
  }

  private static Step step(
      String name, Object settings, long seed, Dataset problems, Model model, String... more) {
    return new Step(
        name,
        VERSION,
        ((ObjectNode) Json.tree(settings)).put("seed", seed),
        Lists.asList(problems.fingerprint(), model.fingerprint(), more));
  }

  /** {@code base} is what the checkpoint adapts, if it is an adapter. */
  private Model saved(Location folder, @Nullable Model base) {
    return Model.open(
        folder.resolve(CHECKPOINT).address(), recipe.backend, cluster.console(), base);
  }

  private static Path checkpoint(Workspace step) {
    return step.path().resolve(CHECKPOINT);
  }
}
