package whetstone.internal.jobs.recipe;

import whetstone.internal.core.Help;
import whetstone.internal.core.Key;
import whetstone.internal.core.KeySpec;
import whetstone.internal.jobs.spark.select.SampleJob;
import whetstone.internal.report.run.StepInfo;

/** Takes a seeded sample of a stage's problems, before they are measured. */
record SampleStep(SampleJob job) implements Step {
  private record Keys(
      @Help("The size of a random sample to take first. Default: all problems.")
          @Key(name = "limit", min = 1)
          int limit) {}

  static final StepType TYPE =
      new StepType(
          KeySpec.of(Keys.class),
          (pipeline, stage) -> {
            if (stage.has("limit")) {
              pipeline.add(
                  StepInfo.Kind.NARROW,
                  "sample",
                  recipe ->
                      new SampleStep(
                          new SampleJob(
                              stage.bind(Keys.class).limit(), false, recipe.seedOf(stage))));
            }
          });

  @Override
  public void plan(DryRun dryRun) {
    dryRun.line(dryRun.input(), "");
    dryRun.output(dryRun.input().limit(job.size()));
  }

  @Override
  public void run(RunContext run) {
    run.output(job.run(run.cluster, run.input(), run.folder()));
  }
}
