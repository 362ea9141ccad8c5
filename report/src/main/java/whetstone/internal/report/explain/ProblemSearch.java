package whetstone.internal.report.explain;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import whetstone.internal.core.Row;
import whetstone.internal.storage.dataset.ColumnProjection;
import whetstone.internal.storage.dataset.Manifest;
import whetstone.internal.storage.dataset.ParquetRows;
import whetstone.internal.storage.dataset.Shard;

/** Finds the rows that match a query. It counts them all, and keeps the first few. */
final class ProblemSearch {
  static final int MOST_MATCHES = 10;

  final Matches whole = new Matches();
  final Matches partial = new Matches();

  static final class Matches {
    final Set<RowKey> first = new LinkedHashSet<>();
    long count;

    /** Whether they are not all copies of one problem. */
    boolean differ;

    private void add(RowKey key) {
      count += first.contains(key) ? 0 : 1;
      differ |= !first.isEmpty() && !first.iterator().next().id().equals(key.id());
      if (first.size() < MOST_MATCHES) {
        first.add(key);
      }
    }

    private void add(Matches later) {
      later.first.forEach(this::add);
      count += later.count - later.first.size();
      differ |= later.differ;
    }
  }

  private ProblemSearch() {}

  static ProblemSearch of(StepSequence sequence, ProblemQuery query) {
    ProblemSearch all = new ProblemSearch();
    for (StepSequence.DatasetStep step : sequence.entrySteps()) {
      Manifest manifest = step.dataset().manifest();
      for (boolean dropped : List.of(false, true)) {
        ColumnProjection columns = new ColumnProjection(step.dataset(), query.columns(dropped));
        for (ProblemSearch part :
            (dropped ? manifest.droppedShards() : manifest.shards())
                .parallelStream()
                    .map(shard -> of(columns, shard, query, step.fromHeldOutFile()))
                    .toList()) {
          all.whole.add(part.whole);
          all.partial.add(part.partial);
        }
      }
    }
    return all;
  }

  private static ProblemSearch of(
      ColumnProjection columns, Shard shard, ProblemQuery query, boolean fromHeldOutFile) {
    ProblemSearch search = new ProblemSearch();
    try (ParquetRows<Row> rows = columns.open(shard)) {
      while (rows.hasNext()) {
        Row row = rows.next();
        ProblemQuery.MatchKind match = query.match(row);
        if (match != ProblemQuery.MatchKind.NONE) {
          (match == ProblemQuery.MatchKind.WHOLE ? search.whole : search.partial)
              .add(RowKey.of(row.problem(), fromHeldOutFile));
        }
      }
    }
    return search;
  }

  /** Prefers whole matches, since one problem's full text may also occur within other problems. */
  Matches best() {
    return whole.count > 0 ? whole : partial;
  }
}
