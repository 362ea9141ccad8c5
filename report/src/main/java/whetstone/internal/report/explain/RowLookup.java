package whetstone.internal.report.explain;

import com.google.common.collect.Lists;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import whetstone.internal.core.Origin;
import whetstone.internal.core.Row;
import whetstone.internal.storage.dataset.ColumnProjection;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.ParquetRows;
import whetstone.internal.storage.dataset.Shard;
import whetstone.internal.storage.dataset.ShardSlice;

/** Finds a few rows in a step, and reads in full only the shards that hold them. */
final class RowLookup {
  private static final Comparator<Origin> ORDER =
      Comparator.comparingInt(Origin::input).thenComparingLong(Origin::position);

  private final StepSequence.DatasetStep step;
  private final ColumnProjection origins;
  private final Map<Shard, Origin> starts = new HashMap<>();

  private RowLookup(StepSequence.DatasetStep step) {
    this.step = step;
    this.origins = new ColumnProjection(step.dataset(), Set.of("origin"));
  }

  /** The rows at those of {@code keys} that the step read, kept or dropped. */
  static Map<RowKey, Row> rows(StepSequence.DatasetStep step, Set<RowKey> keys) {
    RowLookup lookup = new RowLookup(step);
    Map<RowKey, Row> found = new HashMap<>();
    Dataset dataset = step.dataset();
    for (List<Shard> side :
        List.of(dataset.manifest().shards(), dataset.manifest().droppedShards())) {
      Set<Origin> wanted =
          keys.stream()
              .filter(
                  key -> key.fromHeldOutFile() == step.fromHeldOutFile() && !found.containsKey(key))
              .map(RowKey::origin)
              .collect(Collectors.toSet());
      lookup.holding(side, wanted).forEach(shard -> lookup.read(shard, wanted, found));
    }
    found.keySet().retainAll(keys);
    return found;
  }

  private List<Shard> holding(List<Shard> shards, Set<Origin> wanted) {
    // A replay is gathered from several stages, one after another.
    if (step.kind().equals("replay")) {
      return shards;
    }
    List<Origin> firsts =
        Lists.transform(shards, shard -> starts.computeIfAbsent(shard, this::first));
    return wanted.stream()
        .map(origin -> Collections.binarySearch(firsts, origin, ORDER))
        .map(index -> index >= 0 ? index : -index - 2)
        .filter(index -> index >= 0)
        .distinct()
        .map(shards::get)
        .toList();
  }

  private Origin first(Shard shard) {
    try (ParquetRows<Row> rows = origins.open(shard)) {
      return rows.next().problem().origin();
    }
  }

  private void read(Shard shard, Set<Origin> wanted, Map<RowKey, Row> found) {
    int end = 0;
    try (ParquetRows<Row> rows = origins.open(shard)) {
      for (int number = 1; rows.hasNext(); number++) {
        end = wanted.contains(rows.next().problem().origin()) ? number : end;
      }
    }
    if (end > 0) {
      new ShardSlice(step.dataset().folder(), shard, 0, end)
          .rows()
          .forEachRemaining(
              row -> {
                if (wanted.contains(row.problem().origin())) {
                  found.put(RowKey.of(row.problem(), step.fromHeldOutFile()), row);
                }
              });
    }
  }
}
