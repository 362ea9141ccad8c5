package whetstone.internal.report.html;

import com.google.common.collect.Maps;
import com.google.common.collect.Multimaps;
import com.google.common.collect.Sets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Function;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Origin;
import whetstone.internal.core.Row;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.Shard;
import whetstone.internal.storage.dataset.ShardSlice;

/**
 * A seeded sample of a dataset's rows, in groups: those with the lowest hashes of their origins, so
 * the same on any partitioning. It holds only their places until they are read.
 */
final class RowSampler {
  private static final Comparator<Place> BY_HASH = Comparator.comparingLong(Place::hash);

  private final Dataset dataset;
  private final int most;
  private final Map<String, TreeSet<Place>> groups = new TreeMap<>();

  /** Where a row lies. */
  record Place(long hash, Shard shard, long row) {}

  RowSampler(Dataset dataset, int mostInGroup) {
    this.dataset = dataset;
    this.most = mostInGroup;
  }

  /** Visits the rows of these shards, reading only their origins and {@code columns}. */
  static void scan(
      Dataset dataset, List<Shard> shards, Set<String> columns, BiConsumer<Row, Place> visitor) {
    for (Shard shard : shards) {
      Iterator<Row> rows =
          new ShardSlice(dataset.folder(), shard, 0, shard.rows())
              .rows(Sets.union(columns, Set.of("origin")));
      for (long number = 0; rows.hasNext(); number++) {
        Row row = rows.next();
        Origin origin = row.problem().origin();
        long hash = Hashes.chain(Hashes.chain(0, origin.input()), origin.position());
        visitor.accept(row, new Place(hash, shard, number));
      }
    }
  }

  void offer(String group, Place place) {
    TreeSet<Place> lowest = groups.computeIfAbsent(group, name -> new TreeSet<>(BY_HASH));
    if (lowest.size() < most || place.hash < lowest.last().hash) {
      lowest.add(place);
      if (lowest.size() > most) {
        lowest.pollLast();
      }
    }
  }

  /**
   * Reads at most {@code limit} rows, one of each group in turn, so that any start of the list has
   * as many groups as it can. {@code excerpt} keeps what is shown, since a row may be megabytes.
   */
  <T> List<T> read(int limit, Function<Row, T> excerpt) {
    List<Place> chosen = new ArrayList<>();
    Deque<Iterator<Place>> turns = new ArrayDeque<>();
    groups.values().forEach(group -> turns.add(group.iterator()));
    while (chosen.size() < limit && !turns.isEmpty()) {
      Iterator<Place> group = turns.remove();
      chosen.add(group.next());
      if (group.hasNext()) {
        turns.add(group);
      }
    }
    Map<Place, T> found = new HashMap<>();
    Multimaps.index(chosen, Place::shard)
        .asMap()
        .forEach(
            (shard, places) -> {
              TreeMap<Long, Place> wanted = new TreeMap<>(Maps.uniqueIndex(places, Place::row));
              Iterator<Row> rows =
                  new ShardSlice(dataset.folder(), shard, 0, wanted.lastKey() + 1).rows();
              for (long number = 0; rows.hasNext(); number++) {
                Row row = rows.next();
                Place place = wanted.get(number);
                if (place != null) {
                  found.put(place, excerpt.apply(row));
                }
              }
            });
    return chosen.stream().map(found::get).toList();
  }
}
