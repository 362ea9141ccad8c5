package whetstone.internal.report.explain;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Origin;
import whetstone.internal.report.run.RunFolder;
import whetstone.internal.report.run.RunLineage;
import whetstone.internal.report.run.StepInfo;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.TrainingLogs;
import whetstone.internal.storage.fs.Location;

/** All that may have happened to a problem, in order. */
record StepSequence(List<Leg> legs, List<String> warnings) {
  sealed interface Leg {}

  /**
   * A dataset.
   *
   * @param branch whether it belongs to the warm-up or a stage, whose drops leave the pool as it is
   * @param apart see {@link RowKey}
   */
  record Step(String name, Dataset dataset, boolean branch, boolean apart) implements Leg {
    String kind() {
      return dataset.manifest().step();
    }

    /** The file that an ingest read a row from. */
    Optional<String> file(Origin origin) {
      return dataset
          .manifest()
          .settings()
          .path("sources")
          .valueStream()
          .flatMap(source -> source.path("files").valueStream())
          .skip(origin.input())
          .map(file -> file.path("name").asText())
          .findFirst();
    }
  }

  /** A stage's training. {@code rewards} is null while it waits to be trained elsewhere. */
  record Stage(String name, Dataset problems, boolean external, @Nullable Location rewards)
      implements Leg {}

  static StepSequence of(Location folder, RunFolder.Layout layout) {
    if (RunFolder.isIn(folder)) {
      return of(RunFolder.open(folder, layout));
    }
    if (folder.exists() && !Dataset.isIn(folder)) {
      throw new InputException(
          folder + " is neither a run nor a finished dataset. Name the --out of a run or a step.");
    }
    return of(Dataset.open(folder));
  }

  private static StepSequence of(RunFolder run) {
    List<Leg> legs = new ArrayList<>();
    run.steps()
        .forEach(
            (name, dataset) -> {
              if (!name.startsWith(StepInfo.STAGES)) {
                boolean apart =
                    name.equals(RunFolder.HELD_OUT) && dataset.manifest().step().equals("ingest");
                legs.add(new Step(name, dataset, name.contains("/"), apart));
              }
            });
    for (StepInfo training :
        run.pipeline().stream().filter(step -> step.kind().endsStage()).toList()) {
      run.steps().entrySet().stream()
          .filter(step -> step.getKey().startsWith(training.scope() + "/"))
          .forEach(step -> legs.add(new Step(step.getKey(), step.getValue(), true, false)));
      Dataset problems = run.stages().get(training.stage());
      if (problems == null) {
        continue;
      }
      if (legs.stream().noneMatch(leg -> leg instanceof Step s && s.dataset().equals(problems))) {
        legs.add(new Step(problems.folder().toString(), problems, false, false));
      }
      boolean external = training.kind() != StepInfo.Kind.GRPO;
      Location rewards =
          run.folder()
              .resolve(training.folder())
              .resolve(external ? TrainingLogs.IMPORTED_REWARDS : TrainingLogs.REWARDS);
      legs.add(
          new Stage(
              training.stage(),
              problems,
              external,
              training.kind() == StepInfo.Kind.WAITING ? null : rewards));
    }
    List<String> warnings = new ArrayList<>(run.gaps());
    if (run.summary().isEmpty()) {
      warnings.add("The run has not ended, so this is the story so far.");
    }
    return new StepSequence(legs, warnings);
  }

  /** A dataset, after those beside it that it was made from. */
  private static StepSequence of(Dataset last) {
    return new StepSequence(
        RunLineage.ancestry(last).stream()
            .<Leg>map(each -> new Step(each.folder().name(), each, false, false))
            .toList(),
        List.of());
  }

  List<Step> steps() {
    return legs.stream().filter(Step.class::isInstance).map(Step.class::cast).toList();
  }

  /** The steps where problems enter. Each of the others has only rows of one before it. */
  List<Step> entries() {
    List<Step> steps = steps();
    Set<List<String>> read = new HashSet<>();
    return steps.stream()
        .filter(step -> steps.stream().noneMatch(input -> step.dataset.follows(input.dataset)))
        // Several stages may start from one dataset outside the run.
        .filter(
            step ->
                !step.branch
                    || read.add(step.dataset.manifest().inputs().stream().limit(1).toList()))
        .toList();
  }
}
