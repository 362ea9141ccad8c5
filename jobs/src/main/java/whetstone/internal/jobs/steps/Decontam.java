package whetstone.internal.jobs.steps;

import com.google.common.collect.Iterators;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.broadcast.Broadcast;
import whetstone.internal.curation.Drop;
import whetstone.internal.curation.Hashes;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Row;
import whetstone.internal.curation.Settings;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Location;
import whetstone.internal.curation.dataset.Step;
import whetstone.internal.curation.source.Source;
import whetstone.internal.curation.source.SourceReader;
import whetstone.internal.decontam.BenchmarkIndex;
import whetstone.internal.decontam.IndexFiles;
import whetstone.internal.decontam.Item;
import whetstone.internal.jobs.Cluster;

/**
 * Drops problems that hold a benchmark item. The index goes to every executor, and the corpus
 * streams past it with no shuffle.
 *
 * @param threshold the share of an item that a problem must cover
 */
public record Decontam(double threshold) implements Serializable {
  public static final List<String> KEYS = List.of("threshold");

  private static final int VERSION = 1;

  public static Decontam of(Settings settings) {
    return new Decontam(settings.positive("threshold", 1, 0.8));
  }

  /** A file's items. A row that cannot be read is refused, since its leaks would go unseen. */
  public static List<Item> items(Source benchmark) {
    List<Item> items = new ArrayList<>();
    for (Row row : SourceReader.ofPrompts(benchmark).allRows()) {
      long position = row.problem().origin().position();
      if (row.drop() == null) {
        items.add(new Item(benchmark.name(), position, row.problem().textWithoutSystem()));
      } else if (!row.drop().reason().equals("filtered")) {
        throw new InputException(
            "%s, line %d, is no usable benchmark item (%s), so its leaks would go unseen. Mend or remove it."
                .formatted(benchmark.file(), position, row.drop().reason()));
      }
    }
    return nonEmpty(items, benchmark.file());
  }

  /** A dataset's kept rows as items, numbered from 1. */
  public static List<Item> items(Dataset benchmark) {
    List<Item> items = new ArrayList<>();
    benchmark
        .problems()
        .forEach(
            problem ->
                items.add(
                    new Item(
                        benchmark.folder().name(), items.size() + 1, problem.textWithoutSystem())));
    return nonEmpty(items, benchmark.folder());
  }

  private static List<Item> nonEmpty(List<Item> items, Location benchmark) {
    if (items.isEmpty()) {
      throw new InputException(benchmark + " has no items to look for.");
    }
    return items;
  }

  public Dataset run(Cluster cluster, Dataset input, List<Item> items, Location out) {
    return cluster.produce(
        out,
        new Step("decontam", VERSION, this, input.fingerprint(), Hashes.hex(Json.tree(items))),
        input,
        job -> {
          if (items.isEmpty()) {
            return job.read(input, 1).byPlace().values().map(Row::kept);
          }
          Broadcast<IndexFiles> files = job.spark().broadcast(IndexFiles.of(items));
          return job.read(input, 1)
              .byPlace()
              .values()
              .mapPartitions(
                  problems -> {
                    BenchmarkIndex index = new BenchmarkIndex(files.value());
                    return Iterators.transform(
                        problems,
                        problem ->
                            new Row(
                                problem,
                                index
                                    .match(problem.text(), threshold)
                                    .map(leak -> new Drop("leak", Json.tree(leak)))
                                    .orElse(null)));
                  });
        });
  }
}
