package whetstone.internal.jobs.export;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Settings;
import whetstone.internal.report.run.RunFolder;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.verify.FormatReward;
import whetstone.internal.verify.Scoring;

/**
 * What a run or a dataset has to train on, and how that is scored.
 *
 * @param heldOut a run's own, of which its lessons are known to be clean
 * @param steps the datasets that tell how the lessons were made
 * @param asked whether a model has been given the problems, so that their wording is settled
 */
public record ExportSource(
    List<Lesson> lessons,
    @Nullable Dataset heldOut,
    Map<String, Dataset> steps,
    Scoring scoring,
    boolean asked,
    List<String> warnings) {
  private static final Pattern STEP_OF_RUN =
      Pattern.compile("(.*?[^/])(?:/stages/([^/]+)|/warm-up)?/[^/]+");

  /** The problems of one training file; {@code stage} is empty if there are no stages. */
  record Lesson(String stage, Dataset problems, FormatReward format) {
    /** Where its file of this name lies within the export. */
    String path(String file) {
      return stage.isEmpty() ? file : stage + "/" + file;
    }
  }

  /** {@code options} and {@code format}, if there is one, prevail over those that were used. */
  public static ExportSource open(
      Location folder, RunFolder.Layout layout, Scoring options, @Nullable FormatReward format) {
    ExportSource course =
        RunFolder.isIn(folder) ? ofRun(RunFolder.open(folder, layout)) : ofDataset(folder, layout);
    return new ExportSource(
        course.lessons.stream()
            .map(own -> format == null ? own : new Lesson(own.stage, own.problems, format))
            .toList(),
        course.heldOut,
        course.steps,
        Scoring.of(
            Settings.flags(options.options()).over(Settings.flags(course.scoring.options()))),
        course.asked,
        course.warnings);
  }

  private static ExportSource ofRun(RunFolder run) {
    Settings recipe = run.recipe();
    List<Lesson> lessons = new ArrayList<>();
    List<String> warnings = new ArrayList<>(run.gaps());
    for (Settings stage : recipe.blocks("stages")) {
      String name = stage.text("name");
      Dataset problems = run.stages().get(name);
      if (problems == null) {
        warnings.add(
            "The stage %s is left out: the run holds no choice of problems for it."
                .formatted(name));
      } else {
        lessons.add(new Lesson(name, problems, format(recipe, name)));
      }
    }
    if (recipe.blocks("stages").isEmpty()) {
      run.pool().ifPresent(pool -> lessons.add(new Lesson("", pool, format(recipe, ""))));
    }
    if (lessons.isEmpty()) {
      throw new InputException(
          "%s holds no problems to train on yet. Finish the run, or name one of its datasets."
              .formatted(run.folder()));
    }
    return new ExportSource(
        lessons,
        run.heldOut().orElse(null),
        run.steps(),
        scoring(recipe),
        hasModel(recipe),
        warnings);
  }

  /** Only an estimate records its verifiers' options, but a step of a run has the recipe's. */
  private static ExportSource ofDataset(Location folder, RunFolder.Layout layout) {
    Dataset dataset = Dataset.open(folder);
    Matcher place = STEP_OF_RUN.matcher(folder.address());
    boolean inRun = place.matches() && RunFolder.isIn(new Location(place.group(1)));
    Settings recipe =
        inRun ? RunFolder.open(new Location(place.group(1)), layout).recipe() : Settings.NONE;
    String stage = inRun && place.group(2) != null ? place.group(2) : "";
    JsonNode recorded = dataset.manifest().settings().path("scoring");
    return new ExportSource(
        List.of(new Lesson("", dataset, format(recipe, stage))),
        null,
        Map.of(dataset.manifest().step(), dataset),
        recorded.isObject() ? Scoring.recorded(recorded) : scoring(recipe),
        dataset.manifest().totals().containsKey("rollouts") || hasModel(recipe),
        List.of());
  }

  private static boolean hasModel(Settings recipe) {
    return recipe.has("model") || recipe.has("scratch-model");
  }

  static Scoring scoring(Settings recipe) {
    return Scoring.of(recipe.block("verifiers"));
  }

  /** That of the recipe's stage of this name, or else of its top-level {@code train}. */
  static FormatReward format(Settings recipe, String stage) {
    Settings defaults = recipe.block("train");
    return FormatReward.of(
        recipe.blocks("stages").stream()
            .filter(block -> block.text("name").equals(stage))
            .map(block -> block.block("train").over(defaults))
            .findFirst()
            .orElse(defaults));
  }

  /** Stages may share a dataset. */
  List<Dataset> datasets() {
    return lessons.stream().map(Lesson::problems).distinct().toList();
  }
}
