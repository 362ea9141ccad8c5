package whetstone.internal.jobs.recipe;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Location;
import whetstone.internal.curation.source.SourceReader;
import whetstone.internal.decontam.Item;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.jobs.steps.Decontam;
import whetstone.internal.jobs.steps.Ingest;

/**
 * The outcome of a recipe's ingest, dedupe, split and decontam.
 *
 * @param pool the problems that training may use
 * @param items all that training must not see: the benchmarks and the held-out problems
 */
record Curation(Dataset pool, @Nullable Dataset heldOut, List<Item> items) {
  static final String POOL = "decontam";
  static final String HELD_OUT = "held-out";

  /** Reads enough of the user's files to refuse a wrong one, and writes nothing. */
  static void check(Recipe recipe) {
    if (recipe.sources.isEmpty()) {
      throw recipe.settings.wrong("sources", "is missing. List at least one file or generator.");
    }
    if (recipe.hasModel() && recipe.split == null && recipe.heldOutFile == null) {
      throw recipe.settings.wrong(
          HELD_OUT, "is missing. Give it a path or a size, so that the model can be evaluated.");
    }
    recipe.sources.stream()
        .filter(input -> input.task() == null)
        .forEach(input -> SourceReader.of(input.source()));
    recipe.benchmarks.stream()
        .filter(input -> input.task() == null)
        .forEach(input -> Decontam.items(input.source()));
    if (recipe.heldOutFile != null) {
      SourceReader.of(recipe.heldOutFile.source());
      Decontam.items(recipe.heldOutFile.source());
    }
  }

  static Curation run(Recipe recipe, Cluster cluster, Location out, Summary summary) {
    Stream.concat(recipe.sources.stream(), recipe.benchmarks.stream()).forEach(Input::materialise);
    List<SourceReader> readers =
        recipe.sources.stream().map(input -> SourceReader.of(input.source())).toList();
    Dataset pool = summary.count(Ingest.run(cluster, readers, recipe.seed, out.resolve("ingest")));
    pool = summary.count(recipe.dedupe.run(cluster, pool, out.resolve("dedupe")));

    List<Item> items = new ArrayList<>();
    recipe.benchmarks.forEach(benchmark -> items.addAll(Decontam.items(benchmark.source())));
    Dataset heldOut = null;
    if (recipe.split != null) {
      heldOut = recipe.split.heldOut(cluster, pool, out.resolve(HELD_OUT));
      pool = summary.count(recipe.split.rest(cluster, pool, out.resolve("split")));
      items.addAll(Decontam.items(heldOut));
    } else if (recipe.heldOutFile != null) {
      heldOut =
          summary.count(
              Ingest.run(
                  cluster,
                  List.of(SourceReader.of(recipe.heldOutFile.source())),
                  recipe.seed,
                  out.resolve(HELD_OUT)));
      // The whole file, even where only a sample of it is evaluated.
      items.addAll(Decontam.items(recipe.heldOutFile.source()));
    }
    if (items.isEmpty()) {
      summary.warn(
          "The recipe names no benchmarks and no held-out problems, so nothing was checked for leaks.");
    }
    return new Curation(
        summary.count(recipe.decontam.run(cluster, pool, items, out.resolve(POOL))),
        heldOut,
        items);
  }
}
