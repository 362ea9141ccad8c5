package whetstone.internal.jobs.recipe;

import whetstone.internal.core.KeySpec;
import whetstone.internal.jobs.spark.dedupe.DedupeJob;
import whetstone.internal.report.run.StepInfo;

/** Drops exact and near copies. */
record DedupeStep(DedupeJob job) implements Step {
  static final StepType TYPE =
      StepType.ofBlock(
          "dedupe",
          "How copies are found.",
          KeySpec.of(DedupeJob.class),
          (pipeline, settings) ->
              pipeline.add(
                  StepInfo.Kind.CURATE,
                  "dedupe",
                  recipe -> new DedupeStep(settings.block("dedupe").read(DedupeJob.class))));

  @Override
  public void plan(DryRun dryRun) {
    dryRun.line(dryRun.input(), "");
  }

  @Override
  public void run(RunContext run) {
    run.output(job.run(run.cluster, run.input(), run.folder()));
  }
}
