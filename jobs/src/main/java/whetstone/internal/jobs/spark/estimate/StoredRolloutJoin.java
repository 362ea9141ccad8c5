package whetstone.internal.jobs.spark.estimate;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Iterables;
import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import com.google.common.primitives.Ints;
import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.util.CollectionAccumulator;
import scala.Tuple2;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Problem;
import whetstone.internal.jobs.spark.runtime.ProblemRdd;
import whetstone.internal.jobs.spark.runtime.SparkJob;
import whetstone.internal.report.rollouts.ImportedRollouts;
import whetstone.internal.report.rollouts.ScoringSpec;
import whetstone.internal.storage.dataset.RolloutPartition;
import whetstone.internal.storage.dataset.ShardSlice;
import whetstone.internal.storage.dataset.StoredRollout;
import whetstone.internal.storage.dataset.StoredVerdict;

/**
 * Brings each problem the rollouts that it already has. Every file is read by one task and joined
 * on the prompt; the problems themselves are never shuffled, and keep their order.
 */
final class StoredRolloutJoin {
  private final SparkJob job;
  private final JavaRDD<ShardSlice> slices;
  private final CollectionAccumulator<String> damaged;
  private long unmatched;

  StoredRolloutJoin(SparkJob job, JavaRDD<ShardSlice> slices) {
    this.job = job;
    this.slices = slices;
    damaged = job.spark().sc().collectionAccumulator();
  }

  /** The files that could not be read, so far. */
  SortedSet<String> damaged() {
    return new TreeSet<>(damaged.value());
  }

  /** How many of an imported file's ids belong to no problem. */
  long unmatched() {
    return unmatched;
  }

  JavaRDD<RolloutWorker.Entry> entries(RolloutPartition series, ScoringSpec marking) {
    // A place is the slice's number and the row's within it.
    JavaPairRDD<Long, Problem> problems =
        JavaPairRDD.fromJavaRDD(
            slices
                .flatMap(ShardSlice::rows)
                .mapPartitionsWithIndex(
                    (slice, rows) -> {
                      AtomicLong place = new AtomicLong((long) slice << 32);
                      return Iterators.transform(
                          rows, row -> new Tuple2<>(place.getAndIncrement(), row.problem()));
                    },
                    true));
    List<String> tasks = series.tasks();
    if (tasks.isEmpty() && marking.imported() == null) {
      return problems.values().map(RolloutWorker.Entry::of);
    }
    return problems.zipPartitions(
        known(problems, series, tasks, marking)
            .repartitionAndSortWithinPartitions(new ProblemRdd.BySlice(slices.getNumPartitions())),
        (rows, notes) ->
            Iterators.transform(
                rows,
                row ->
                    new RolloutWorker.Entry(row._2(), notes.next()._2(), ProblemRollouts.NOT_YET)));
  }

  /** One element for each problem. */
  private JavaPairRDD<Long, Map<Integer, ScoringSpec.Known>> known(
      JavaPairRDD<Long, Problem> problems,
      RolloutPartition series,
      List<String> tasks,
      ScoringSpec marking) {
    int parts = Math.max(job.spark().defaultParallelism(), slices.getNumPartitions());
    CollectionAccumulator<String> unreadable = damaged;
    JavaRDD<String> folders =
        job.spark().parallelize(tasks, Ints.constrainToRange(tasks.size(), 1, parts));
    JavaPairRDD<String, List<StoredRollout>> rollouts =
        folders.flatMapToPair(
            task ->
                bundles(
                    series.rollouts(task, file -> unreadable.add(file.toString())),
                    StoredRollout::prompt));
    JavaPairRDD<String, List<StoredVerdict>> verdicts =
        folders.flatMapToPair(
            task ->
                bundles(
                    series.verdicts(task, file -> unreadable.add(file.toString())),
                    StoredVerdict::prompt));
    JavaRDD<Seeker> seekers =
        marking.imported() == null
            ? problems.map(row -> new Seeker(row._1(), marking.claim(row._2()), List.of()))
            : withImports(problems, marking, marking.imported(), parts);
    return seekers
        .keyBy(seeker -> seeker.claim.prompt())
        .cogroup(rollouts, verdicts, parts)
        .values()
        .flatMapToPair(
            prompt ->
                Iterators.transform(
                    prompt._1().iterator(),
                    seeker ->
                        seeker.find(Iterables.concat(prompt._2()), Iterables.concat(prompt._3()))));
  }

  /** A shuffle's cost is mostly for each element, so neighbours with one prompt travel together. */
  private static <T> Iterator<Tuple2<String, List<T>>> bundles(
      Iterator<T> rows, Function<T, String> prompt) {
    return Iterators.concat(
        Iterators.transform(
            Iterators.partition(rows, 2048),
            near ->
                near.stream().collect(Collectors.groupingBy(prompt)).entrySet().stream()
                    .map(bundle -> new Tuple2<>(bundle.getKey(), bundle.getValue()))
                    .iterator()));
  }

  private record Seeker(long place, ScoringSpec.Claim claim, List<ImportedRollouts.Line> lines)
      implements Serializable {
    Tuple2<Long, Map<Integer, ScoringSpec.Known>> find(
        Iterable<StoredRollout> rollouts, Iterable<StoredVerdict> verdicts) {
      Map<Integer, ScoringSpec.Known> known = claim.recall(rollouts, verdicts);
      for (StoredRollout rollout : ImportedRollouts.rollouts(claim.prompt(), lines)) {
        known.putIfAbsent(rollout.number(), new ScoringSpec.Known(rollout, null, false));
      }
      known.replaceAll((number, rollout) -> rollout.slim());
      return new Tuple2<>(place, known);
    }
  }

  private JavaRDD<Seeker> withImports(
      JavaPairRDD<Long, Problem> problems, ScoringSpec marking, ImportedRollouts file, int parts) {
    JavaPairRDD<String, Tuple2<Iterable<Seeker>, Iterable<ImportedRollouts.Line>>> byId =
        problems
            .mapToPair(
                row -> {
                  String id = file.id(row._2());
                  // Problems that lack the field match nothing, and must not all go to one task.
                  return new Tuple2<>(
                      id.isEmpty() ? " " + row._1() : id,
                      new Seeker(row._1(), marking.claim(row._2()), List.of()));
                })
            .cogroup(
                job.spread(List.of(file))
                    .flatMap(ImportedRollouts::lines)
                    .keyBy(ImportedRollouts.Line::id),
                parts);
    String field = requireNonNullElse(file.idField(), "id");
    Map<Boolean, Long> matched =
        byId.filter(id -> !Iterables.isEmpty(id._2()._2()))
            .map(
                id -> {
                  int prompts =
                      Sets.newHashSet(
                              Iterables.transform(id._2()._1(), seeker -> seeker.claim.prompt()))
                          .size();
                  if (prompts > 1) {
                    throw new InputException(
                        "%d different problems have the %s %s, so its rollouts in %s cannot be placed. Name a unique field with --id-field."
                            .formatted(prompts, field, id._1(), file.file()));
                  }
                  return prompts == 1;
                })
            .countByValue();
    if (!matched.containsKey(true)) {
      throw new InputException(
          "No id in %s matches a problem's %s. Name the source field that they refer to with --id-field."
              .formatted(file.file(), field));
    }
    unmatched = matched.getOrDefault(false, 0L);
    return byId.values()
        .flatMap(
            id ->
                Iterators.transform(
                    id._1().iterator(),
                    seeker -> new Seeker(seeker.place, seeker.claim, Lists.newArrayList(id._2()))));
  }
}
