package whetstone.internal.jobs.explain;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import whetstone.internal.curation.Row;
import whetstone.internal.curation.dataset.Manifest;
import whetstone.internal.curation.dataset.ParquetRows;
import whetstone.internal.curation.dataset.Projection;
import whetstone.internal.curation.dataset.Shard;

/** The rows that match a query: how many, and the first few. */
final class Search {
  static final int MOST_MATCHES = 10;

  final Matches whole = new Matches();
  final Matches partial = new Matches();

  static final class Matches {
    final Set<Place> first = new LinkedHashSet<>();
    long count;

    /** Whether they are not all copies of one problem. */
    boolean differ;

    private void add(Place place) {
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

  private Search() {}

  static Search of(Route route, Query query) {
    Search all = new Search();
    for (Route.Step step : route.entries()) {
      Manifest manifest = step.dataset().manifest();
      for (boolean dropped : List.of(false, true)) {
        Projection columns = new Projection(step.dataset(), query.columns(dropped));
        for (Search part :
            (dropped ? manifest.droppedShards() : manifest.shards())
                .parallelStream().map(shard -> of(columns, shard, query, step.apart())).toList()) {
          all.whole.add(part.whole);
          all.partial.add(part.partial);
        }
      }
    }
    return all;
  }

  private static Search of(Projection columns, Shard shard, Query query, boolean apart) {
    Search search = new Search();
    try (ParquetRows<Row> rows = columns.open(shard)) {
      while (rows.hasNext()) {
        Row row = rows.next();
        Query.Fit fit = query.fit(row);
        if (fit != Query.Fit.NONE) {
          (fit == Query.Fit.WHOLE ? search.whole : search.partial)
              .add(Place.of(row.problem(), apart));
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
