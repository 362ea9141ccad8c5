package whetstone.internal.jobs.recipe;

import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.source.Source;
import whetstone.internal.curation.source.SourceFile;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.jobs.Console;
import whetstone.internal.jobs.decontam.Benchmarks;
import whetstone.internal.jobs.steps.Ingest;

/**
 * The outcome of a recipe's ingest, dedupe, split and decontam.
 *
 * @param pool the problems that training may use
 * @param benchmarks all that training must not see: the benchmarks and the held-out problems
 */
record Curation(Dataset pool, @Nullable Dataset heldOut, Benchmarks benchmarks) {
  static final String POOL = "decontam";
  static final String HELD_OUT = "held-out";

  /**
   * Reads enough of the user's files to refuse a wrong one, and writes nothing. Returns the
   * benchmarks among them.
   */
  static Benchmarks check(Recipe recipe, Console console) {
    Benchmarks benchmarks = checkFiles(recipe, console);
    recipe.decontam.check(console);
    return benchmarks;
  }

  /** All of {@link #check} that needs no model. */
  static Benchmarks checkFiles(Recipe recipe, Console console) {
    if (recipe.sources.isEmpty()) {
      throw recipe.settings.wrong("sources", "is missing. List at least one file or generator.");
    }
    if (recipe.hasModel() && recipe.split == null && recipe.heldOutFile == null) {
      throw recipe.settings.wrong(
          HELD_OUT, "is missing. Give it a path or a size, so that the model can be evaluated.");
    }
    recipe.sources.stream()
        .filter(input -> input.task() == null)
        .forEach(input -> SourceFile.of(input.source(), skipped -> {}));
    if (recipe.heldOutFile != null) {
      SourceFile.of(recipe.heldOutFile.source(), skipped -> {});
    }
    return benchmarks(recipe, console, input -> input.task() == null);
  }

  private static Benchmarks benchmarks(Recipe recipe, Console console, Predicate<Input> wanted) {
    Benchmarks benchmarks = new Benchmarks(console);
    // A held-out file counts whole, even where only a sample of it is evaluated.
    Stream.concat(recipe.benchmarks.stream(), Stream.ofNullable(recipe.heldOutFile))
        .filter(wanted)
        .forEach(input -> benchmarks.add(input.source()));
    return benchmarks;
  }

  /** {@code checked} is what {@link #check} returned. */
  static Curation run(
      Recipe recipe, Benchmarks checked, Cluster cluster, Location out, Summary summary) {
    Stream.concat(recipe.sources.stream(), recipe.benchmarks.stream()).forEach(Input::materialise);
    List<Source> sources = recipe.sources.stream().map(Input::source).toList();
    Dataset pool =
        summary.count(
            Ingest.run(cluster, sources, recipe.scoring, recipe.seed, out.resolve("ingest")));
    pool = summary.count(recipe.dedupe.run(cluster, pool, out.resolve("dedupe")));

    // A generator's file has only now been written, and must take its place among the others.
    Benchmarks benchmarks =
        recipe.benchmarks.stream().allMatch(input -> input.task() == null)
            ? checked
            : benchmarks(recipe, cluster.console(), input -> true);
    Dataset heldOut = null;
    if (recipe.split != null) {
      heldOut = recipe.split.heldOut(cluster, pool, out.resolve(HELD_OUT));
      pool = summary.count(recipe.split.rest(cluster, pool, out.resolve("split")));
      benchmarks.add(heldOut);
    } else if (recipe.heldOutFile != null) {
      heldOut =
          summary.count(
              Ingest.run(
                  cluster,
                  List.of(recipe.heldOutFile.source()),
                  recipe.scoring,
                  recipe.seed,
                  out.resolve(HELD_OUT)));
    }
    if (benchmarks.items().isEmpty()) {
      summary.warn(
          "The recipe names no benchmarks and no held-out problems, so nothing was checked for leaks.");
    }
    return new Curation(
        summary.count(recipe.decontam.run(cluster, pool, benchmarks, out.resolve(POOL))),
        heldOut,
        benchmarks);
  }
}
