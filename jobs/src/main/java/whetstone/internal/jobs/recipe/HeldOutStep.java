package whetstone.internal.jobs.recipe;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Help;
import whetstone.internal.core.Key;
import whetstone.internal.core.KeySpec;
import whetstone.internal.core.Settings;
import whetstone.internal.jobs.spark.select.SplitJob;
import whetstone.internal.report.run.RunFolder;
import whetstone.internal.report.run.StepInfo;
import whetstone.internal.storage.dataset.Dataset;

/**
 * Splits the held-out problems off the sources. A held-out file is read by an {@link IngestStep} in
 * its place.
 */
record HeldOutStep(Settings block, SplitJob job) implements Step {
  private record Keys(
      @Help("In place of a path: how many of the sources' problems to hold out.")
          @Key(name = "size", min = 1)
          int size) {}

  static final StepType TYPE =
      StepType.ofBlock(
          RunFolder.HELD_OUT,
          "The problems that the model is evaluated on.",
          KeySpec.concat(KeySpec.of(Keys.class), RecipeInput.FILE_KEYS),
          HeldOutStep::add);

  private static void add(PipelineBuilder pipeline, Settings settings) {
    Settings block = settings.block(RunFolder.HELD_OUT);
    String pool = pipeline.problems;
    if (block.has("size")) {
      pipeline.add(
          StepInfo.Kind.CURATE,
          "split",
          pool,
          RunFolder.HELD_OUT,
          recipe ->
              new HeldOutStep(block, new SplitJob(block.read(Keys.class).size(), recipe.seed)));
    } else if (settings.has(RunFolder.HELD_OUT)) {
      pipeline.add(
          StepInfo.Kind.CURATE,
          RunFolder.HELD_OUT,
          null,
          null,
          recipe -> new IngestStep(recipe, List.of(requireNonNull(recipe.heldOutFile))));
      pipeline.problems = pool;
    }
  }

  /** The recipe's held-out file, if it names one. */
  static @Nullable RecipeInput file(Settings recipe) {
    Settings block = recipe.block(RunFolder.HELD_OUT);
    return recipe.has(RunFolder.HELD_OUT) && !block.has("size")
        ? RecipeInput.file(block.allow(RecipeInput.FILE_KEYS, "size"))
        : null;
  }

  @Override
  public void plan(DryRun dryRun) {
    DryRun.Rows pool = dryRun.input();
    int size = job.size();
    if (size >= pool.most()) {
      throw block.wrong(
          "size",
          "is %d, but the sources have at most %d problems. Lower it."
              .formatted(size, pool.most()));
    }
    dryRun.line(pool, "holds out %d, or more to keep a context whole".formatted(size));
    dryRun.put(RunFolder.HELD_OUT, pool.upTo(size - 1L + SplitJob.LARGEST_GROUP));
    dryRun.output(pool.upTo(pool.most() - size));
  }

  @Override
  public void run(RunContext run) {
    Dataset heldOut = job.heldOut(run.cluster, run.input(), run.sideFolder());
    run.put(RunFolder.HELD_OUT, heldOut);
    run.output(job.rest(run.cluster, run.input(), run.folder()));
    run.addBenchmark(heldOut);
  }
}
