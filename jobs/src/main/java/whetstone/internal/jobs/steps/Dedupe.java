package whetstone.internal.jobs.steps;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.storage.StorageLevel;
import scala.Tuple2;
import whetstone.internal.curation.Drop;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Origin;
import whetstone.internal.curation.Problem;
import whetstone.internal.curation.Row;
import whetstone.internal.curation.Settings;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Location;
import whetstone.internal.curation.dataset.Step;
import whetstone.internal.curation.text.Signature;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.jobs.Problems;

/**
 * Drops exact and near copies, as {@link Signature} defines them. The earliest copy survives. Where
 * copies disagree on the answer, the earliest with the commonest answer does.
 *
 * @param threshold the similarity from which two problems are near copies
 */
public record Dedupe(double threshold) implements Serializable {
  public static final List<String> KEYS = List.of("threshold");

  private static final int VERSION = 1;

  /**
   * A row is compared with at most this many of the earliest in each bucket, however full it is.
   */
  private static final int ANCHORS = 8;

  public static Dedupe of(Settings settings) {
    return new Dedupe(settings.number("threshold", 0.5, 1, 0.8));
  }

  /** The earliest of {@code copies} rows with one prompt and one answer. */
  private record Member(
      long place, String id, Origin origin, String answerKey, String answer, long copies)
      implements Serializable {
    Member merge(Member other) {
      Member first = place < other.place ? this : other;
      return new Member(
          first.place, first.id, first.origin, answerKey, first.answer, copies + other.copies);
    }

    Member prevailing(Member other) {
      return copies > other.copies || (copies == other.copies && place < other.place)
          ? this
          : other;
    }
  }

  private record Match(long survivor, Drop drop) implements Serializable {}

  public Dataset run(Cluster cluster, Dataset input, Location out) {
    return cluster.produce(
        out,
        new Step("dedupe", VERSION, this, input.fingerprint()),
        input,
        job -> {
          Problems problems = job.read(input, 4);
          JavaPairRDD<Long, Drop> exact =
              exactCopies(problems).persist(StorageLevel.MEMORY_AND_DISK());
          return problems.with(exact.union(nearCopies(problems, exact)), Row::new).values();
        });
  }

  private static JavaPairRDD<Long, Drop> exactCopies(Problems problems) {
    JavaPairRDD<String, Member> members =
        problems
            .byPlace()
            .mapToPair(
                row -> {
                  Problem problem = row._2();
                  Signature signature = new Signature(problem);
                  String answer = StringUtils.abbreviate(problem.answer(), 200);
                  return new Tuple2<>(
                      signature.promptKey(),
                      new Member(
                          row._1(),
                          problem.id(),
                          problem.origin(),
                          signature.answerKey(),
                          answer,
                          1));
                })
            .persist(StorageLevel.MEMORY_AND_DISK());
    JavaPairRDD<String, Member> survivors =
        members
            .mapToPair(
                member ->
                    new Tuple2<>(new Tuple2<>(member._1(), member._2().answerKey()), member._2()))
            .reduceByKey(Member::merge)
            .mapToPair(member -> new Tuple2<>(member._1()._1(), member._2()))
            .reduceByKey(Member::prevailing);
    return members
        .join(survivors)
        .values()
        .filter(pair -> pair._1().place() != pair._2().place())
        .mapToPair(
            pair -> {
              Member survivor = pair._2();
              ObjectNode evidence = evidence(survivor.id(), survivor.origin());
              return new Tuple2<>(
                  pair._1().place(),
                  pair._1().answerKey().equals(survivor.answerKey())
                      ? new Drop("exact_copy", evidence)
                      : new Drop(
                          "conflicting_answer", evidence.put("kept_answer", survivor.answer())));
            });
  }

  private JavaPairRDD<Long, Drop> nearCopies(Problems problems, JavaPairRDD<Long, Drop> exact) {
    JavaPairRDD<Long, List<Long>> buckets =
        problems.with(
            exact, (problem, copy) -> copy == null ? new Signature(problem).buckets() : List.of());
    JavaPairRDD<Long, Long> candidates =
        Buckets.pairs(buckets, ANCHORS).distinct().persist(StorageLevel.MEMORY_AND_DISK());
    JavaPairRDD<Long, Boolean> wanted =
        candidates
            .flatMapToPair(
                pair ->
                    List.of(new Tuple2<>(pair._1(), true), new Tuple2<>(pair._2(), true))
                        .iterator())
            .distinct();
    JavaPairRDD<Long, Problem> texts =
        problems
            .with(
                wanted,
                (problem, isWanted) -> isWanted == null ? List.<Problem>of() : List.of(problem))
            .flatMapValues(List::iterator)
            .persist(StorageLevel.MEMORY_AND_DISK());
    JavaPairRDD<Long, Match> matches =
        candidates
            .join(texts)
            .mapToPair(
                pair -> new Tuple2<>(pair._2()._1(), new Tuple2<>(pair._1(), pair._2()._2())))
            .join(texts)
            .flatMapValues(
                pair -> confirm(pair._1()._1(), pair._1()._2(), pair._2()).stream().iterator())
            .persist(StorageLevel.MEMORY_AND_DISK());
    // A match counts only if its earlier row has none of its own, and so is sure to survive.
    return matches
        .mapToPair(match -> new Tuple2<>(match._2().survivor(), match))
        .subtractByKey(matches)
        .mapToPair(Tuple2::_2)
        .reduceByKey((one, other) -> one.survivor() < other.survivor() ? one : other)
        .mapValues(Match::drop);
  }

  private Optional<Match> confirm(long place, Problem earlier, Problem later) {
    double similarity = new Signature(earlier).similarity(new Signature(later));
    if (similarity < threshold) {
      return Optional.empty();
    }
    return Optional.of(
        new Match(
            place,
            new Drop(
                "near_copy",
                evidence(earlier.id(), earlier.origin()).put("similarity", similarity))));
  }

  private static ObjectNode evidence(String id, Origin origin) {
    return Json.object().put("duplicate_of", id).set("origin", Json.tree(origin));
  }
}
