package whetstone.internal.report.explain;

import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import whetstone.internal.core.Origin;
import whetstone.internal.core.Row;
import whetstone.internal.storage.dataset.ColumnProjection;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.ParquetRows;
import whetstone.internal.storage.dataset.Shard;
import whetstone.internal.storage.dataset.ShardSlice;

/** Finds a few rows in a step, and reads only the shards that hold them. */
public final class RowLookup {
  private static final Comparator<Origin> ORDER =
      Comparator.comparingInt(Origin::input).thenComparingLong(Origin::position);

  private final Dataset dataset;
  private final ColumnProjection origins;
  private final Map<Shard, Origin> starts = new HashMap<>();

  public RowLookup(Dataset dataset) {
    this.dataset = dataset;
    this.origins = new ColumnProjection(dataset, Set.of("origin"));
  }

  /** The rows at those of {@code keys} that the step read, kept or dropped. */
  static Map<RowKey, Row> rows(StepSequence.DatasetStep step, Set<RowKey> keys) {
    RowLookup lookup = new RowLookup(step.dataset());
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
      lookup.visit(
          side,
          wanted,
          ShardSlice::rows,
          row -> found.put(RowKey.of(row.problem(), step.fromHeldOutFile()), row));
    }
    found.keySet().retainAll(keys);
    return found;
  }

  /** Visits the kept rows at these origins, reading only their origins and {@code columns}. */
  public void visitKept(Set<Origin> wanted, Set<String> columns, Consumer<Row> visitor) {
    Set<String> read = Sets.union(columns, Set.of("origin"));
    visit(dataset.manifest().shards(), wanted, slice -> slice.rows(read), visitor);
  }

  private List<Shard> holding(List<Shard> shards, Set<Origin> wanted) {
    // A replay is gathered from several stages, one after another.
    if (dataset.manifest().step().equals("replay")) {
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

  private void visit(
      List<Shard> shards,
      Set<Origin> wanted,
      Function<ShardSlice, Iterator<Row>> reader,
      Consumer<Row> visitor) {
    for (Shard shard : holding(shards, wanted)) {
      int end = 0;
      try (ParquetRows<Row> rows = origins.open(shard)) {
        for (int number = 1; rows.hasNext(); number++) {
          end = wanted.contains(rows.next().problem().origin()) ? number : end;
        }
      }
      if (end > 0) {
        Iterator<Row> rows = reader.apply(new ShardSlice(dataset.folder(), shard, 0, end));
        Iterators.filter(rows, row -> wanted.contains(row.problem().origin()))
            .forEachRemaining(visitor);
      }
    }
  }
}
