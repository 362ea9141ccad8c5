package whetstone.internal.jobs.recipe;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.Hashes;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Settings;
import whetstone.internal.curation.source.Source;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.verify.Verifiers;
import whetstone.internal.verify.tasks.Generated;
import whetstone.internal.verify.tasks.Planting;
import whetstone.internal.verify.tasks.Task;

/**
 * A source, benchmark or held-out file of a recipe.
 *
 * @param generated the problems to write to the source's file first; empty for a user's own file
 */
record Input(Source source, @Nullable Task task, List<Generated> generated) {
  private static final List<String> FILE_KEYS =
      Stream.concat(Stream.of("path"), Source.KEYS.stream()).toList();

  /** A user's file. */
  static Input file(Settings settings) {
    return new Input(
        Source.of(Location.of(settings.allow(FILE_KEYS).text("path")), settings, Verifiers.names()),
        null,
        List.of());
  }

  /**
   * A user's file or a generator, whose file will be in {@code folder}. Leaks come from {@code
   * benchmarks}.
   */
  static Input of(Settings settings, Location folder, long seed, List<Input> benchmarks) {
    if (!settings.has("generate")) {
      settings.allow(FILE_KEYS, "generate");
      return file(settings);
    }
    settings.allow("generate", "name", "count", "copies", "leaks");
    Task task = Task.named(settings.choice("generate", Task.names()));
    String name = settings.has("name") ? Recipe.folderName(settings) : task.toString();
    long ownSeed = Hashes.seed(seed, folder.name(), name);
    List<Generated> problems = new ArrayList<>(task.generate(settings.count("count", 1), ownSeed));
    List<Generated> items =
        benchmarks.stream()
            .filter(benchmark -> benchmark.task == task)
            .flatMap(benchmark -> benchmark.generated.stream())
            .toList();
    int leaks = settings.count("leaks", 0, 0);
    if (leaks > items.size()) {
      throw settings.wrong(
          "leaks",
          "is %d, but the benchmarks generate only %d %s problems."
              .formatted(leaks, items.size(), task));
    }
    problems.addAll(Planting.copies(problems, settings.count("copies", 0, 0), ownSeed));
    problems.addAll(Planting.leaks(items.subList(0, leaks)));
    // A model trained from scratch has no use for an instruction, and would pay for its tokens.
    Settings implied =
        Settings.flags(Map.of("name", name, "verifier", task.verifier(), "instruction", ""));
    return new Input(
        Source.of(folder.resolve(name + ".jsonl"), implied, Verifiers.names()), task, problems);
  }

  /** Writes a generator's file. */
  void materialise() {
    if (task != null) {
      source
          .file()
          .write(
              generated.stream()
                  .map(problem -> Json.tree(problem) + "\n")
                  .collect(Collectors.joining()));
    }
  }
}
