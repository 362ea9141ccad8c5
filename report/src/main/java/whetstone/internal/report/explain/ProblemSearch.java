package whetstone.internal.report.explain;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import whetstone.internal.core.Row;
import whetstone.internal.storage.dataset.ColumnProjection;
import whetstone.internal.storage.dataset.Manifest;
import whetstone.internal.storage.dataset.ParquetRows;
import whetstone.internal.storage.dataset.Shard;

/** The rows that match a query: how many, and the first few. */
final class ProblemSearch {
  static final int MOST_MATCHES = 10;

  final Matches whole = new Matches();
  final Matches partial = new Matches();

  static final class Matches {
    final Set<RowKey> first = new LinkedHashSet<>();
    long count;

    /** Whether they are not all copies of one problem. */
    boolean differ;

    private void add(RowKey place) {
      count += first.contains(place) ? 0 : 1;
      differ |= !first.isEmpty() && !first.iterator().next().id().equals(place.id());
      if (first.size() < MOST_MATCHES) {
        first.add(place);
      }
    }

    private void add(Matches later) {
      later.first.forEach(this::add);
      count += later.count - later.first.size();
      differ |= later.differ;
    }
  }

  private ProblemSearch() {}

  static ProblemSearch of(StepSequence route, ProblemQuery query) {
    ProblemSearch all = new ProblemSearch();
    for (StepSequence.Step step : route.entries()) {
      Manifest manifest = step.dataset().manifest();
      for (boolean dropped : List.of(false, true)) {
        ColumnProjection columns = new ColumnProjection(step.dataset(), query.columns(dropped));
        for (ProblemSearch part :
            (dropped ? manifest.droppedShards() : manifest.shards())
                .parallelStream().map(shard -> of(columns, shard, query, step.apart())).toList()) {
          all.whole.add(part.whole);
          all.partial.add(part.partial);
        }
      }
    }
    return all;
  }

  private static ProblemSearch of(
      ColumnProjection columns, Shard shard, ProblemQuery query, boolean apart) {
    ProblemSearch search = new ProblemSearch();
    try (ParquetRows<Row> rows = columns.open(shard)) {
      while (rows.hasNext()) {
        Row row = rows.next();
        ProblemQuery.Fit fit = query.fit(row);
        if (fit != ProblemQuery.Fit.NONE) {
          (fit == ProblemQuery.Fit.WHOLE ? search.whole : search.partial)
              .add(RowKey.of(row.problem(), apart));
        }
      }
    }
    return search;
  }

  /** A problem's whole text may be a part of others', which are then not what was meant. */
  Matches best() {
    return whole.count > 0 ? whole : partial;
  }
}
