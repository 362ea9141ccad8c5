package whetstone.internal.jobs.recipe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigObject;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.core.Console;
import whetstone.internal.core.Help;
import whetstone.internal.core.Key;
import whetstone.internal.core.KeySpec;
import whetstone.internal.jobs.spark.runtime.Cluster;
import whetstone.internal.jobs.spark.runtime.SharedSpark;
import whetstone.internal.jobs.spark.select.SampleJob;
import whetstone.internal.report.explain.Explanation;
import whetstone.internal.report.html.Report;
import whetstone.internal.report.run.RunFolder;
import whetstone.internal.report.run.StepInfo;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.fs.Location;

/** A new step with a new key is one class, and one entry in a list of {@link Pipeline}. */
@ExtendWith(SharedSpark.class)
class NewStepTest {
  /** Keeps a random share of a stage's problems. */
  record ThinStep(
      @Help("Keep one problem in this many.") @Key(name = "one-in", fallback = "2", min = 2)
          int oneIn)
      implements Step {
    static final StepType TYPE =
        StepType.ofBlock(
            "thin",
            "Thins the problems.",
            KeySpec.of(ThinStep.class),
            (pipeline, stage) -> {
              if (stage.has("thin")) {
                pipeline.add(
                    StepInfo.Kind.NARROW,
                    "thin",
                    recipe -> stage.block("thin").read(ThinStep.class));
              }
            });

    @Override
    public void plan(DryRun dryRun) {
      dryRun.line(dryRun.input(), "one in " + oneIn);
      dryRun.output(dryRun.input().upTo(dryRun.input().most() / oneIn));
    }

    @Override
    public void run(RunContext run) {
      run.output(
          new SampleJob((int) run.input().size() / oneIn, false, 0)
              .run(run.cluster, run.input(), run.folder()));
    }
  }

  private static final List<StepType> TYPES =
      Pipeline.RUN.stream()
          .map(
              type ->
                  KeySpec.names(type.keys()).contains("stages")
                      ? StepType.stages(
                          List.of(StartStep.TYPE, ThinStep.TYPE, GrpoStep.TYPE, ExternalStep.TYPE))
                      : type)
          .toList();

  @TempDir Path folder;

  private static ConfigObject recipe(String thin) {
    return ConfigFactory.parseString(
            """
        sources = [{ generate = arithmetic, count = 45 }], held-out.size = 5, generation.max-tokens = 2
        scratch-model { layers = 1, hidden = 8, heads = 2, context = 64 }
        stages = [{ name = a, thin { %s }, external {} }]
        """
                .formatted(thin))
        .root();
  }

  private Recipe recipe(String thin, String out) {
    return new Recipe(recipe(thin), Location.of(folder + "/" + out), TYPES);
  }

  @Test
  void theRunAndAllThatReadsOneKnowIt() {
    Recipe recipe = recipe("one-in = 4", "run");
    try (Cluster cluster =
        new Cluster(new Console(new PrintStream(OutputStream.nullOutputStream())), recipe.out)) {
      Run run = new Run(recipe("one-in = 4"), recipe, cluster);
      assertThat(run.plan(true).text())
          .containsPattern("stages/a/thin .* one in 4\nstages/a/export +up to 10 ");
      assertThat(run.run(true).text()).contains("stages/a/thin");
    }
    RunFolder.Layout layout =
        stored ->
            PipelineBuilder.build(stored, TYPES).stream().map(PipelineBuilder.Entry::info).toList();
    Dataset thinned = RunFolder.open(recipe.out, layout).stages().get("a");
    assertThat(thinned.size())
        .isEqualTo(RunFolder.open(recipe.out, layout).pool().orElseThrow().size() / 4);
    assertThat(recipe.out.resolve(Report.FILE).read()).contains("stages/a/thin");
    assertThat(Explanation.of(recipe.out, layout, thinned.problems().iterator().next().id()).text())
        .contains("stages/a/thin");
    assertThat(recipe.stepsSharedWith(recipe("one-in = 4", "same")))
        .last()
        .extracting(StepInfo::folder)
        .isEqualTo("stages/a/thin");
    assertThat(recipe.stepsSharedWith(recipe("one-in = 3", "other")))
        .last()
        .extracting(StepInfo::folder)
        .isEqualTo("eval/before");
  }

  @Test
  void itsKeyIsCheckedAndDescribed() {
    assertThatThrownBy(() -> recipe("one-in = 1", "run"))
        .hasMessageContaining("stages.0.thin.one-in must be from 2");
    assertThatThrownBy(() -> recipe("onein = 3", "run"))
        .hasMessageContaining("The nearest is one-in");
    assertThat(Recipe.keys(TYPES).toString())
        .contains("Keep one problem in this many. Default: 2.");
  }
}
