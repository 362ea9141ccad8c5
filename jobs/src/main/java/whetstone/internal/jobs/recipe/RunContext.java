package whetstone.internal.jobs.recipe;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import whetstone.internal.jobs.spark.decontam.Benchmarks;
import whetstone.internal.jobs.spark.runtime.Cluster;
import whetstone.internal.jobs.spark.runtime.ModelHandle;
import whetstone.internal.jobs.spark.select.RewardHistoryFile;
import whetstone.internal.report.run.RunFolder;
import whetstone.internal.report.run.StepInfo;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.fs.Location;

/**
 * What a running step can use: its input and its folder, and what the steps before it have made.
 */
final class RunContext {
  final Cluster cluster;
  final RunSummary summary;
  final TrainingRunner training;

  /** False under the command train, which takes datasets as they are. */
  final boolean curates;

  /** The stages that have trained so far. */
  final List<TrainingRunner.Trained> trained = new ArrayList<>();

  /** The reward history of the latest probe. */
  @Nullable RewardHistoryFile probed;

  private final Location out;
  private final Map<String, Dataset> datasets = new HashMap<>();
  private final Supplier<Benchmarks> benchmarks;
  private @Nullable ModelHandle model;
  private StepInfo step;

  RunContext(Recipe recipe, Cluster cluster, RunSummary summary, boolean curates) {
    this.cluster = cluster;
    this.summary = summary;
    this.curates = curates;
    out = recipe.out;
    training = new TrainingRunner(recipe, cluster, out, summary);
    benchmarks = Suppliers.memoize(() -> recipe.readBenchmarks(cluster.console()));
    step = recipe.pipeline.get(0);
    if (!curates) {
      datasets.putAll(recipe.curatedEarlier());
    }
  }

  void run(Recipe.Node node) {
    step = node.info();
    step.claimScope(out);
    node.step().run(this);
    datasets.computeIfAbsent(step.folder(), none -> datasets.get(step.input()));
  }

  StepInfo step() {
    return step;
  }

  Location folder() {
    return out.resolve(step.folder());
  }

  Location sideFolder() {
    return out.resolve(requireNonNull(step.sideOutput()));
  }

  Dataset input() {
    return requireNonNull(datasets.get(step.input()));
  }

  /** What the step with this folder passed on, or null if it has not run. */
  @Nullable Dataset dataset(String folder) {
    return datasets.get(folder);
  }

  @Nullable Dataset heldOut() {
    return datasets.get(RunFolder.HELD_OUT);
  }

  /** Passes the step's dataset on, and adds it to the funnel. */
  Dataset output(Dataset dataset) {
    put(step.folder(), summary.count(dataset));
    return dataset;
  }

  /** Passes a dataset on under the name {@code folder}, and leaves it out of the funnel. */
  void put(String folder, Dataset dataset) {
    datasets.put(folder, dataset);
  }

  /** All that training must not see: the benchmarks and the held-out problems. */
  Benchmarks benchmarks() {
    return benchmarks.get();
  }

  /** The latest model. */
  ModelHandle model() {
    return requireNonNull(model);
  }

  /** Makes {@code next} the model of the later steps. */
  void setModel(ModelHandle next) {
    model = next;
    summary.endedWith(next);
  }

  void endStage(TrainingRunner.Trained result) {
    trained.add(result);
    setModel(result.model());
  }

  /** Ends a stage that has no problems left, and removes what an earlier run trained in it. */
  void skipStage() {
    summary.warn(
        "The stage %s has no problems left, so it trained nothing. The funnel says why."
            .formatted(step.stage()));
    training.withdraw(out.resolve(step.scope()));
  }
}
