package whetstone.internal.jobs.explain;

import com.google.common.collect.Lists;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import whetstone.internal.curation.Origin;
import whetstone.internal.curation.Row;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.ParquetRows;
import whetstone.internal.curation.dataset.Projection;
import whetstone.internal.curation.dataset.Shard;
import whetstone.internal.curation.dataset.Slice;

/** Finds a few rows in a step, and reads in full only the shards that hold them. */
final class Lookup {
  private static final Comparator<Origin> ORDER =
      Comparator.comparingInt(Origin::input).thenComparingLong(Origin::position);

  private final Route.Step step;
  private final Projection origins;
  private final Map<Shard, Origin> starts = new HashMap<>();

  private Lookup(Route.Step step) {
    this.step = step;
    this.origins = new Projection(step.dataset(), Set.of("origin"));
  }

  /** The rows at those of {@code places} that the step read, kept or dropped. */
  static Map<Place, Row> rows(Route.Step step, Set<Place> places) {
    Lookup lookup = new Lookup(step);
    Map<Place, Row> found = new HashMap<>();
    Dataset dataset = step.dataset();
    for (List<Shard> side :
        List.of(dataset.manifest().shards(), dataset.manifest().droppedShards())) {
      Set<Origin> wanted =
          places.stream()
              .filter(place -> place.apart() == step.apart() && !found.containsKey(place))
              .map(Place::origin)
              .collect(Collectors.toSet());
      lookup.holding(side, wanted).forEach(shard -> lookup.read(shard, wanted, found));
    }
    found.keySet().retainAll(places);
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

  private void read(Shard shard, Set<Origin> wanted, Map<Place, Row> found) {
    int end = 0;
    try (ParquetRows<Row> rows = origins.open(shard)) {
      for (int number = 1; rows.hasNext(); number++) {
        end = wanted.contains(rows.next().problem().origin()) ? number : end;
      }
    }
    if (end > 0) {
      new Slice(step.dataset().folder(), shard, 0, end)
          .rows()
          .forEachRemaining(
              row -> {
                if (wanted.contains(row.problem().origin())) {
                  found.put(Place.of(row.problem(), step.apart()), row);
                }
              });
    }
  }
}
