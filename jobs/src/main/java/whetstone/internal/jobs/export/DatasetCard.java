package whetstone.internal.jobs.export;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Json;
import whetstone.internal.jobs.export.ExportSource.Lesson;
import whetstone.internal.storage.dataset.Manifest;

/**
 * The export's README, whose header tells the hub and the datasets library where its files are. It
 * is made to be published, so it has names and counts, and no settings: those hold paths and hosts.
 */
record DatasetCard(
    ExportSource course,
    TrainerFormat trainer,
    Map<Lesson, ExportFileStats> lessons,
    ValidationSet.Kind validation,
    ExportFileStats held) {
  static final String NAME = "README.md";

  /** Names a file that never exists, so that loading fails. */
  static final String UNFINISHED =
      """
      ---
      configs:
      - config_name: unfinished
        data_files: this-export-is-unfinished.parquet
      ---

      This export is unfinished. Run `whetstone export` again.
      """;

  private static final String DEFAULT = "default";

  String text() {
    return String.join("\n", header(), files(), sources(), steps(), benchmarks(), rewards());
  }

  private String header() {
    StringBuilder yaml =
        new StringBuilder(
            "---\ntask_categories:\n- text-generation\ntags:\n- whetstone\n- rlvr\n- %s\nconfigs:\n"
                .formatted(trainer));
    // A config named default is one by its name, and two are refused.
    boolean needsDefault =
        lessons.keySet().stream().map(DatasetCard::config).noneMatch(DEFAULT::equals);
    // The datasets library caches a folder by its name and this header, and not by its files.
    String digest =
        Hashes.hex(Lists.transform(List.copyOf(byFile().values()), file -> file.digest));
    for (Lesson lesson : lessons.keySet()) {
      yaml.append("- config_name: %s\n".formatted(Json.tree(config(lesson))))
          .append("  description: Rows with the fingerprint %s\n".formatted(digest))
          .append(needsDefault ? "  default: true\n" : "")
          .append(
              "  data_files:\n  - split: train\n    path: %s\n"
                  .formatted(Json.tree(lesson.path(Exporter.TRAIN))));
      if (held.problems > 0) {
        yaml.append("  - split: validation\n    path: %s\n".formatted(Exporter.VALIDATION));
      }
      needsDefault = false;
    }
    return yaml + "---\n";
  }

  private static String config(Lesson lesson) {
    return lesson.stage().isEmpty() ? DEFAULT : lesson.stage();
  }

  private Map<String, ExportFileStats> byFile() {
    Map<String, ExportFileStats> files = new LinkedHashMap<>();
    lessons.forEach((lesson, contents) -> files.put(lesson.path(Exporter.TRAIN), contents));
    if (held.problems > 0) {
      files.put(Exporter.VALIDATION, held);
    }
    return files;
  }

  private String files() {
    List<List<Object>> rows = new ArrayList<>();
    byFile()
        .forEach(
            (file, contents) ->
                rows.add(
                    List.of(
                        file,
                        contents.problems,
                        contents.measured,
                        String.join(", ", contents.verifiers))));
    return """
        # Problems with verifiable answers, for %s

        Curated with Whetstone. The training files are listed in the order to train on them.

        %s
        %s

        ```python
        datasets.load_dataset(FOLDER, %s)
        ```
        """
        .formatted(
            trainer == TrainerFormat.VERL ? "verl" : "TRL",
            table("File | Problems | With a pass rate | Verifiers", rows),
            switch (held.problems == 0 ? ValidationSet.Kind.NONE : validation) {
              case NONE -> "There is no validation file.";
              case HELD_OUT ->
                  "Validation is on the run's held-out problems, whose leaks it removed from training.";
              case NAMED ->
                  "Validation is on a separate dataset. Its leaks and siblings were removed from training.";
              case SPLIT ->
                  "Validation is on a seeded split, of problems that have no copy in training.";
            },
            Json.tree(config(lessons.keySet().iterator().next())));
  }

  private String sources() {
    List<List<Object>> rows = new ArrayList<>();
    byFile()
        .forEach(
            (file, contents) ->
                contents.sources.forEach(
                    (source, count) -> rows.add(List.of(file, source, count))));
    return "## Sources\n\n%s\nThe problems keep the licences of their sources.\n"
        .formatted(table("File | Source | Problems", rows));
  }

  private String steps() {
    List<List<Object>> rows = new ArrayList<>();
    course
        .steps()
        .forEach(
            (name, dataset) -> {
              Manifest step = dataset.manifest();
              String method = step.settings().path("method").asText();
              rows.add(
                  List.of(
                      method.isEmpty() ? name : name + ", " + method,
                      step.read(),
                      step.kept(),
                      step.dropped(),
                      step.reasons().entrySet().stream()
                          .map(reason -> reason.getKey() + " " + cell(reason.getValue()))
                          .collect(Collectors.joining(", "))));
            });
    return "## Steps\n\n"
        + table("Step | Read | Kept | Dropped | Reasons", rows)
        + (rows.size() == 1 ? "\nA dataset records only the step that made it.\n" : "");
  }

  private String benchmarks() {
    List<List<Object>> rows = new ArrayList<>();
    course
        .steps()
        .forEach(
            (name, dataset) -> {
              for (var benchmark : dataset.manifest().findings().path("benchmarks").properties()) {
                JsonNode counts = benchmark.getValue();
                rows.add(
                    List.of(
                        benchmark.getKey(),
                        name,
                        counts.path("items").asLong(),
                        counts.path("leaked").asLong(),
                        counts.path("with_siblings").asLong()));
              }
            });
    return "## Benchmarks removed\n\n"
        + (rows.isEmpty()
            ? "None, by the steps above.\n"
            : table("Benchmark | Step | Items | Had leaked | Had only siblings", rows));
  }

  private String rewards() {
    return """
        ## Rewards

        Another grader would give other verdicts than those that the problems were measured by. Beside
        each training file, `%s` calls Whetstone's verifiers with the options that they had:
        `%s`. Its first lines say how to use it.
        """
        .formatted(RewardFile.NAME, trainer == TrainerFormat.VERL ? "compute_score" : "reward");
  }

  private static String table(String header, List<List<Object>> rows) {
    return "| %s |\n|%s\n".formatted(header, " --- |".repeat(header.split("\\|", -1).length))
        + rows.stream()
            .map(
                row ->
                    row.stream()
                        .map(DatasetCard::cell)
                        .collect(Collectors.joining(" | ", "| ", " |\n")))
            .collect(Collectors.joining());
  }

  /** Text stays text, on one line: no markup, link or formula, and no end of the cell. */
  static String cell(Object value) {
    if (value instanceof Long count) {
      return String.format(Locale.ROOT, "%,d", count);
    }
    return value
        .toString()
        .replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", " ")
        // An underscore within a word is no emphasis.
        .replaceAll(
            "[\\\\`*\\[\\]<>|&~$:@]|(?<!\\p{Alnum})_|_(?!\\p{Alnum})|(?i)(?<=www)\\.", "\\\\$0");
  }
}
