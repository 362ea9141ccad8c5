package whetstone.internal.jobs.export;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Sets;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import whetstone.internal.core.Console;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Progress;
import whetstone.internal.jobs.export.ExportSource.Lesson;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.storage.fs.OwnedFolder;

/** Reads every row once, to refuse what is wrong and to find the columns, and only then writes. */
public final class Exporter {
  /** Not {@code export}, which marks an external stage's folder. That one is never replaced. */
  public static final String KIND = "the export command";

  static final String TRAIN = "train.parquet";
  static final String VALIDATION = "validation.parquet";
  private static final String STAGE_KIND = "a stage of an export";

  private final ExportSource course;
  private final ValidationSet validation;
  private final TrainerFormat trainer;
  private final Console console;
  private final ColumnType columns;
  private final Map<Lesson, ExportFileStats> lessons = new LinkedHashMap<>();
  private final ExportFileStats held;
  private final Set<String> warnings;

  /** Checks all that will be written, and writes nothing. */
  public Exporter(
      ExportSource course, ValidationSet validation, TrainerFormat trainer, Console console) {
    this.course = course;
    this.validation = validation;
    this.trainer = trainer;
    this.console = console;
    columns = trainer.ownColumns();
    warnings = new LinkedHashSet<>(course.warnings());
    for (Lesson lesson : course.lessons()) {
      ExportFileStats contents =
          survey(
              lesson.path(TRAIN),
              validation.withholdFrom(lesson.problems()),
              lesson.problems().size());
      if (contents.problems > 0) {
        lessons.put(lesson, contents);
      } else {
        warnings.add("The stage %s is left out: it has no problems.".formatted(lesson.stage()));
      }
    }
    if (lessons.isEmpty()) {
      throw new InputException(
          "There are no problems to train on in %s%s."
              .formatted(
                  course.datasets().get(0).folder(),
                  validation.withheld().isEmpty() ? "" : ", but for those of validation"));
    }
    held = survey(VALIDATION, validation.problems(), 0);
    if (held.problems == 0 && validation.kind() != ValidationSet.Kind.NONE) {
      warnings.add(
          "There is no validation file: no problem could be set aside without a leak. Deduplicate them first, or name a dataset with --validation.");
    }
    if (dropped() > 0) {
      warnings.add(
          "%d training problems are left out, as leaks or siblings of validation problems."
              .formatted(dropped()));
    }
    List<String> flattened = columns.flattened("").toList();
    if (!Collections.disjoint(flattened, List.of("", "extra_info", "reward_model"))) {
      throw new InputException(
          "The records of a verl source have over %d different fields, which are too many for columns. Use --format trl, which keeps them as JSON."
              .formatted(ColumnType.MOST_FIELDS));
    }
    if (!flattened.isEmpty()) {
      warnings.add(
          "These fields fit no one Parquet type, so they are written as text: %s."
              .formatted(String.join(", ", flattened)));
    }
  }

  private ExportFileStats survey(String file, Iterable<Problem> problems, long total) {
    ExportFileStats contents = new ExportFileStats();
    try (Progress progress = console.progress("Checking " + file, total, "problems")) {
      for (Problem problem : problems) {
        if (!contents.verifiers.contains(problem.verifier())) {
          VerifierId.of(problem.verifier());
        }
        JsonNode row = trainer.row(problem, course, contents.problems);
        columns.admit(row);
        contents.add(problem, row);
        if (course.asked()
            && problem.instruction() == null
            && !TrainerFormat.verlFields(problem).isEmpty()
            && !course.scoring().verifier(problem.verifier()).instruction().isEmpty()) {
          warnings.add(
              "The prompts of a verl source have their verifier's instruction added, as the model saw them. For the prompts alone, give the source an empty instruction.");
        }
        progress.reached(contents.problems, "");
      }
    }
    return contents;
  }

  /** Replaces the export in {@code out}, which the caller has claimed. */
  public void write(Location out) {
    List<Location> folders =
        lessons.keySet().stream()
            .filter(lesson -> !lesson.stage().isEmpty())
            .map(lesson -> out.resolve(lesson.stage()))
            .toList();
    folders.forEach(folder -> OwnedFolder.check(folder, STAGE_KIND));
    // With no card at all, the datasets library would load whatever files it found.
    out.resolve(DatasetCard.NAME).write(DatasetCard.UNFINISHED);
    clear(out);
    folders.forEach(folder -> OwnedFolder.claim(folder, STAGE_KIND));
    if (held.problems > 0) {
      write(out.resolve(VALIDATION), validation.problems(), held);
    }
    for (var lesson : lessons.entrySet()) {
      write(
          out.resolve(lesson.getKey().path(TRAIN)),
          validation.withholdFrom(lesson.getKey().problems()),
          lesson.getValue());
    }
    // verl reads no card, but it cannot train without these.
    lessons.forEach(
        (lesson, contents) ->
            out.resolve(lesson.path(RewardFile.NAME))
                .write(
                    RewardFile.text(
                        course.scoring(),
                        lesson.format(),
                        Sets.union(contents.verifiers, held.verifiers))));
    out.resolve(DatasetCard.NAME)
        .write(new DatasetCard(course, trainer, lessons, validation.kind(), held).text());
  }

  private void write(Location file, Iterable<Problem> problems, ExportFileStats contents) {
    try (Progress progress = console.progress(file.toString(), contents.problems, "problems")) {
      new ParquetTable(
              columns.schema(),
              ParquetTable.numbered(
                  problems,
                  (problem, index) -> {
                    progress.reached(index, "");
                    return trainer.row(problem, course, index);
                  }))
          .write(file);
    }
  }

  /** Deletes an earlier export's files, and leaves any that the user has put among them. */
  private static void clear(Location out) {
    List<Location> stages =
        out.children().stream().map(out::resolve).filter(Exporter::isStage).toList();
    for (String file : List.of(RewardFile.NAME, TRAIN)) {
      out.resolve(file).delete();
      stages.forEach(stage -> stage.resolve(file).delete());
    }
    out.resolve(VALIDATION).delete();
    for (Location stage : stages) {
      if (stage.children().stream().allMatch(name -> name.matches("\\.whetstone.*|__pycache__"))) {
        stage.delete();
      }
    }
  }

  private static boolean isStage(Location folder) {
    try {
      OwnedFolder.check(folder, STAGE_KIND);
      return OwnedFolder.isOurs(folder);
    } catch (InputException anothers) {
      return false;
    }
  }

  private long read() {
    return course.lessons().stream().mapToLong(lesson -> lesson.problems().size()).sum();
  }

  /** A split drops nothing: what it withholds is in the validation file. */
  private long dropped() {
    return validation.kind() == ValidationSet.Kind.SPLIT
        ? 0
        : read() - lessons.values().stream().mapToLong(contents -> contents.problems).sum();
  }

  /** What {@code --json} prints. */
  public ObjectNode summary() {
    ObjectNode summary =
        Json.object()
            .put("step", "export")
            .put("format", trainer.toString())
            .put("read", read())
            .put("kept", read() - dropped())
            .put("dropped", dropped());
    ObjectNode files = summary.putObject("files");
    lessons.forEach((lesson, contents) -> files.put(lesson.path(TRAIN), contents.problems));
    if (held.problems > 0) {
      files.put(VALIDATION, held.problems);
    }
    return summary.set("warnings", Json.tree(warnings));
  }
}
