package whetstone.internal.jobs.export;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.Iterables;
import com.google.common.collect.SetMultimap;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Origin;
import whetstone.internal.core.Problem;
import whetstone.internal.decontam.BenchmarkItem;
import whetstone.internal.decontam.LeakMatch;
import whetstone.internal.jobs.spark.decontam.Benchmarks;
import whetstone.internal.jobs.spark.select.SplitJob;
import whetstone.internal.storage.dataset.Dataset;

/**
 * Moves a seeded sample of the training problems to validation. It skips problems that have near
 * copies, where a run's split would drop the copies, so every row ends up in exactly one file.
 *
 * @param rows how many the smallest dataset has
 */
record ValidationSplit(List<Dataset> datasets, long rows, int size, long seed) {

  /** This many problems are sampled for each that is wanted, since some will have copies. */
  private static final int OVERSAMPLING = 4;

  private record SampledProblem(String id, String context) {}

  ValidationSet draw() {
    SetMultimap<String, Origin> copies = HashMultimap.create();
    List<Map<String, BenchmarkItem>> groups = groups(copies);
    List<BenchmarkItem> items = new ArrayList<>();
    List<Integer> owners = new ArrayList<>();
    for (int group = 0; group < groups.size(); group++) {
      items.addAll(groups.get(group).values());
      owners.addAll(Collections.nCopies(groups.get(group).size(), group));
    }
    Set<Integer> leaked = ConcurrentHashMap.newKeySet();
    Set<Integer> withSiblings = ConcurrentHashMap.newKeySet();
    ValidationSet.match(
        datasets,
        items,
        (problem, match) -> {
          int group = owners.get(match.number());
          if (!groups.get(group).containsKey(problem.id())) {
            (match.reason() == LeakMatch.Reason.SIBLING ? withSiblings : leaked).add(group);
          }
        });
    Set<String> ids = new HashSet<>();
    // In a corpus made from templates every problem has siblings, so those only come last.
    List<Integer> usable =
        IntStream.range(0, groups.size())
            .boxed()
            .filter(group -> !leaked.contains(group))
            .sorted(Comparator.comparing(withSiblings::contains))
            .toList();
    long taken = 0;
    for (int group : usable) {
      long more = groups.get(group).keySet().stream().mapToLong(id -> copies.get(id).size()).sum();
      if (taken < size && taken + more < rows) {
        ids.addAll(groups.get(group).keySet());
        taken += more;
      }
    }
    Map<List<Object>, Problem> chosen = new LinkedHashMap<>();
    for (Problem problem : Iterables.concat(Iterables.transform(datasets, Dataset::problems))) {
      if (ids.contains(problem.id())) {
        chosen.putIfAbsent(List.of(problem.id(), problem.origin()), problem);
      }
    }
    return new ValidationSet(ValidationSet.Kind.SPLIT, chosen.values(), ids);
  }

  /**
   * Samples groups of problems that share a context, in a seeded order and keyed by id. It records
   * the origins of each id in {@code copies}.
   */
  private List<Map<String, BenchmarkItem>> groups(SetMultimap<String, Origin> copies) {
    // Text that over half of the problems share is an instruction too, and not a context.
    long largest = Math.min(SplitJob.LARGEST_GROUP, rows / 2);
    long sampleSize = (long) OVERSAMPLING * size;
    TreeMap<Long, SampledProblem> drawn = new TreeMap<>();
    Map<String, Map<String, BenchmarkItem>> byContext = new HashMap<>();
    outlines(
        problem -> {
          long rank = Hashes.seed(seed, "validation", problem.id());
          if (drawn.size() < sampleSize || rank < drawn.lastKey()) {
            drawn.put(rank, new SampledProblem(problem.id(), context(problem)));
          }
          if (drawn.size() > sampleSize) {
            drawn.pollLastEntry();
          }
        });
    drawn.values().forEach(one -> byContext.put(one.context, new LinkedHashMap<>()));
    Set<String> ids = drawn.values().stream().map(SampledProblem::id).collect(Collectors.toSet());
    outlines(
        problem -> {
          Map<String, BenchmarkItem> sameContext = byContext.get(context(problem));
          if (sameContext != null
              && (sameContext.size() <= largest || ids.contains(problem.id()))) {
            sameContext.put(problem.id(), Benchmarks.item(problem, 0));
            copies.put(problem.id(), problem.origin());
          }
        });
    List<Map<String, BenchmarkItem>> groups = new ArrayList<>();
    Set<String> taken = new HashSet<>();
    for (SampledProblem one : drawn.values()) {
      Map<String, BenchmarkItem> sameContext = Objects.requireNonNull(byContext.get(one.context));
      if (taken.size() < sampleSize && !taken.contains(one.id)) {
        Map<String, BenchmarkItem> group =
            sameContext.size() > largest
                ? Map.of(one.id, Objects.requireNonNull(sameContext.get(one.id)))
                : sameContext;
        taken.addAll(group.keySet());
        groups.add(group);
      }
    }
    return groups;
  }

  private void outlines(Consumer<Problem> visitor) {
    ValidationSet.slices(datasets).forEach(slice -> slice.outlines().forEachRemaining(visitor));
  }

  /** A shared system message is no context. */
  private static String context(Problem problem) {
    return SplitJob.context(problem.textWithoutSystem());
  }
}
