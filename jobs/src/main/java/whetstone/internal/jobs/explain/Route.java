package whetstone.internal.jobs.explain;

import com.typesafe.config.Config;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Origin;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.jobs.recipe.RunFolder;
import whetstone.internal.training.Journal;

/** All that may have happened to a problem, in order. */
record Route(List<Leg> legs, List<String> warnings) {
  sealed interface Leg {}

  /**
   * A dataset.
   *
   * @param branch whether it belongs to the warm-up or a stage, whose drops leave the pool as it is
   * @param apart see {@link Place}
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

  static Route of(Location folder) {
    if (RunFolder.isIn(folder)) {
      return of(RunFolder.open(folder));
    }
    if (folder.exists() && !Dataset.isIn(folder)) {
      throw new InputException(
          folder + " is neither a run nor a finished dataset. Name the --out of a run or a step.");
    }
    return of(Dataset.open(folder));
  }

  private static Route of(RunFolder run) {
    List<Leg> legs = new ArrayList<>();
    run.steps()
        .forEach(
            (name, dataset) -> {
              if (!name.startsWith("stages/")) {
                boolean apart =
                    name.equals("held-out") && dataset.manifest().step().equals("ingest");
                legs.add(new Step(name, dataset, name.contains("/"), apart));
              }
            });
    for (Config stage : run.blocks()) {
      String within = "stages/" + stage.getString("name") + "/";
      run.steps().entrySet().stream()
          .filter(step -> step.getKey().startsWith(within))
          .forEach(step -> legs.add(new Step(step.getKey(), step.getValue(), true, false)));
      Dataset problems = run.stages().get(stage.getString("name"));
      if (problems == null) {
        continue;
      }
      if (legs.stream().noneMatch(leg -> leg instanceof Step s && s.dataset().equals(problems))) {
        legs.add(new Step(problems.folder().toString(), problems, false, false));
      }
      boolean external = stage.hasPath("external");
      legs.add(
          new Stage(
              stage.getString("name"),
              problems,
              external,
              external && !stage.hasPath("external.model")
                  ? null
                  : run.folder()
                      .resolve(
                          within
                              + (external ? "export/imported-rewards.jsonl" : Journal.REWARDS))));
    }
    List<String> warnings = new ArrayList<>(run.gaps());
    if (run.summary().isEmpty()) {
      warnings.add("The run has not ended, so this is the story so far.");
    }
    return new Route(legs, warnings);
  }

  /** A dataset, after those beside it that it was made from. */
  private static Route of(Dataset last) {
    Location parent = last.folder().parent();
    List<Dataset> beside = new ArrayList<>();
    for (String name : parent.children()) {
      try {
        beside.add(Dataset.open(parent.resolve(name)));
      } catch (InputException | UncheckedIOException notADataset) {
        // Anything may lie there.
      }
    }
    Deque<Leg> legs = new ArrayDeque<>();
    for (Dataset at = last; at != null; ) {
      legs.addFirst(new Step(at.folder().name(), at, false, false));
      Dataset made = at;
      at = beside.stream().filter(made::follows).findFirst().orElse(null);
    }
    return new Route(List.copyOf(legs), List.of());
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
