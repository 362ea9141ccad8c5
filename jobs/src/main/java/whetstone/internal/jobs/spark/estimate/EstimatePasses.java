package whetstone.internal.jobs.spark.estimate;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterators;
import com.google.common.collect.Maps;
import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Predicate;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.storage.StorageLevel;
import org.apache.spark.util.LongAccumulator;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;
import whetstone.internal.core.Choices;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Json;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;
import whetstone.internal.jobs.spark.runtime.ModelHandle;
import whetstone.internal.jobs.spark.runtime.SparkJob;
import whetstone.internal.report.rollouts.ImportedRollouts;
import whetstone.internal.report.rollouts.ScoringSpec;
import whetstone.internal.sampling.stats.Band;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.RolloutPartition;
import whetstone.internal.storage.dataset.RolloutStore;
import whetstone.internal.storage.dataset.ShardSlice;

/**
 * The Spark side of an {@link EstimateJob}: passes over the problems with the first model, and then
 * one with the strong model. Each pass ends before the next begins, since an executor holds one
 * model.
 */
final class EstimatePasses {
  private final EstimateJob settings;
  private final SparkJob job;
  private final long size;
  private final RolloutStore store;
  private final JavaRDD<ShardSlice> slices;
  private final StoredRolloutJoin recall;

  EstimatePasses(EstimateJob settings, SparkJob job, Dataset input, RolloutStore store) {
    this.settings = settings;
    this.job = job;
    this.size = input.size();
    this.store = store;
    slices = RolloutWorker.slices(job, input, settings.rollouts());
    recall = new StoredRolloutJoin(job, slices);
  }

  /** Does all the sampling. {@code file} is the checksum of the imported rollouts. */
  JavaRDD<Row> rows(
      @Nullable ModelHandle model, @Nullable String file, @Nullable ModelHandle strong) {
    String policy = model == null ? "imported-" + file : model.fingerprint();
    RolloutPartition series = series(model, file);
    JavaRDD<Problem> problems = slices.flatMap(ShardSlice::rows).map(Row::problem);
    JavaRDD<ProblemRollouts> first = first(model, series);
    ObjectNode findings = Json.object();
    Map<String, Domain> domains =
        new TreeMap<>(
            problems
                .zip(first)
                .mapToPair(
                    row -> new Tuple2<>(row._1().domain(), Domain.of(row._1(), row._2().tally())))
                .reduceByKeyLocally(Domain::plus));
    RolloutCounts total =
        domains.values().stream()
            .map(Domain::tally)
            .reduce(RolloutCounts.NONE, RolloutCounts::plus);
    int cap = model == null ? 0 : settings.rollouts();
    findings.put("tokens", total.tokens());
    findings.set(
        "rollouts",
        spent(total, series)
            .put(
                "saved",
                first.map(done -> Math.max(0, cap - done.tally().drawn())).fold(0L, Long::sum)));
    findings.set("by_domain", Json.tree(Maps.transformValues(domains, Domain::json)));
    JavaRDD<Problem> measured =
        problems.zip(first).map(row -> estimated(row._1(), row._2().tally(), policy));
    if (strong != null) {
      measured = escalate(measured, first, strong, findings);
    }
    findings.put(
        "store",
        settings.store() == null ? RolloutStore.WITHIN_ESTIMATE : settings.store().address());
    if (file != null) {
      findings.put("unmatched_ids", recall.unmatched());
    }
    if (!recall.damaged().isEmpty()) {
      findings
          .putObject("damaged")
          .put("files", recall.damaged().size())
          .put("first", recall.damaged().first());
    }
    job.findings(() -> findings);
    return measured.map(Row::kept);
  }

  /**
   * Under a budget, every undecided problem is brought to the same count, which rises by what the
   * settled ones left over. So the result depends on neither order nor partitioning.
   */
  private JavaRDD<ProblemRollouts> first(@Nullable ModelHandle model, RolloutPartition series) {
    ScoringSpec marking =
        new ScoringSpec(settings.scoring(), settings.verifier(), settings.imported());
    JavaRDD<RolloutWorker.Entry> entries = recall.entries(series, marking);
    int cap = model == null ? 0 : settings.rollouts();
    boolean escalates = settings.strong() != null;
    Last last =
        done -> (done.settled() || done.tally().drawn() >= cap) && !(escalates && done.unsolved());
    int level = settings.budget() == 0 ? cap : Math.min(cap, settings.budget());
    JavaRDD<ProblemRollouts> results =
        pass(entries, model, series, plan(marking, level, settings.band(), false), last);
    while (level < cap) {
      long left =
          settings.budget() * size - results.map(done -> done.tally().drawn()).fold(0L, Long::sum);
      long undecided =
          results.filter(done -> !done.settled() && done.tally().drawn() < cap).count();
      if (undecided == 0 || left < undecided) {
        break;
      }
      level = (int) Math.min(cap, level + left / undecided);
      results =
          pass(
              resumed(entries, results),
              model,
              series,
              plan(marking, level, settings.band(), false),
              last);
    }
    return results;
  }

  private JavaRDD<Problem> escalate(
      JavaRDD<Problem> problems,
      JavaRDD<ProblemRollouts> first,
      ModelHandle strong,
      ObjectNode findings) {
    ScoringSpec marking = new ScoringSpec(settings.scoring(), settings.verifier(), null);
    RolloutPartition series = series(strong, null);
    JavaRDD<ProblemRollouts> second =
        pass(
            resumed(
                recall.entries(series, marking),
                first.map(
                    done -> done.unsolved() ? ProblemRollouts.NOT_YET : ProblemRollouts.SKIPPED)),
            strong,
            series,
            plan(marking, requireNonNull(settings.strong()).rollouts(), null, true),
            done -> true);
    JavaRDD<Problem> reviewed =
        problems
            .zip(second)
            .map(row -> reviewed(row._1(), row._2(), marking, strong.fingerprint()));
    RolloutCounts total =
        second.map(ProblemRollouts::tally).fold(RolloutCounts.NONE, RolloutCounts::plus);
    findings.put("tokens", findings.path("tokens").asLong() + total.tokens());
    findings.set(
        "strong",
        Json.object()
            .put("problems", first.filter(ProblemRollouts::unsolved).count())
            .put("solved", second.filter(done -> done.tally().passes() > 0).count())
            .put(
                "likely_wrong",
                reviewed
                    .filter(
                        problem ->
                            Boolean.TRUE.equals(requireNonNull(problem.estimate()).likelyWrong()))
                    .count())
            .<ObjectNode>setAll(Domain.counts(total))
            .setAll(spent(total, series)));
    return reviewed;
  }

  /** Whether a problem will get no more rollouts, for the progress display. */
  private interface Last extends Predicate<ProblemRollouts>, Serializable {}

  /** The results are small, and are kept: everything after reads them and generates nothing. */
  private JavaRDD<ProblemRollouts> pass(
      JavaRDD<RolloutWorker.Entry> entries,
      @Nullable ModelHandle model,
      RolloutPartition series,
      RolloutWorker.Plan plan,
      Last last) {
    String run = UUID.randomUUID().toString();
    LongAccumulator meter = job.meter();
    JavaRDD<ProblemRollouts> results =
        entries
            .<ProblemRollouts>mapPartitionsWithIndex(
                (slice, waiting) -> {
                  String task = run + "-" + slice;
                  return new RolloutWorker(
                      plan,
                      () -> requireNonNull(model).policy(),
                      withEarlierAttempts(waiting, plan.marking(), series, task),
                      new RolloutWriter(series, task),
                      done -> meter.add(last.test(done) ? 1 : 0));
                },
                true)
            .persist(StorageLevel.MEMORY_AND_DISK_SER());
    results.count();
    return results;
  }

  /**
   * A retried task goes on from what it published, which the job's one reading of the store missed.
   */
  static Iterator<RolloutWorker.Entry> withEarlierAttempts(
      Iterator<RolloutWorker.Entry> entries,
      ScoringSpec marking,
      RolloutPartition series,
      String task) {
    ScoringSpec.Shelf earlier =
        new ScoringSpec.Shelf(series, List.of(task), prompt -> true, file -> {});
    return Iterators.transform(
        entries,
        entry -> {
          Map<Integer, ScoringSpec.Known> known = earlier.recall(marking.claim(entry.problem()));
          entry.known().forEach(known::putIfAbsent);
          return new RolloutWorker.Entry(entry.problem(), known, entry.before());
        });
  }

  private static JavaRDD<RolloutWorker.Entry> resumed(
      JavaRDD<RolloutWorker.Entry> entries, JavaRDD<ProblemRollouts> before) {
    return entries
        .zip(before)
        .map(row -> new RolloutWorker.Entry(row._1().problem(), row._1().known(), row._2()));
  }

  /**
   * Seeds follow the prompt, as the store's key does, so a reused rollout is the one that would be
   * drawn.
   */
  private RolloutWorker.Plan plan(
      ScoringSpec marking, int limit, @Nullable Band band, boolean votes) {
    long seed = settings.seed();
    return new RolloutWorker.Plan(
        marking,
        settings.sampling(),
        (problem, number) -> Hashes.seed(seed, "estimate", problem.prompt(), number),
        limit,
        band,
        votes);
  }

  /** Stored series are found by these fields, so they must never change. */
  private RolloutPartition series(@Nullable ModelHandle model, @Nullable String file) {
    ObjectNode description = Json.object();
    if (model != null) {
      description
          .put("policy", model.fingerprint())
          .put("seed", settings.seed())
          .set("sampling", Json.tree(settings.sampling()));
    }
    if (file != null) {
      ImportedRollouts imported = requireNonNull(settings.imported());
      description.put("import", file).put("id_field", imported.idField());
      job.reads(imported.file(), () -> file);
    }
    RolloutPartition series = store.begin(description);
    // Only a driver writes this file, so an executor that has it shares the store.
    job.reads(series.folder().resolve("series.json"));
    return series;
  }

  private static ObjectNode spent(RolloutCounts total, RolloutPartition series) {
    return Json.object()
        .put("series", series.folder().name())
        .put("generated", total.generated())
        .put("reused", total.drawn() - total.generated() - total.imported())
        .put("imported", total.imported())
        .put("scored", total.scored());
  }

  private static Problem estimated(Problem problem, RolloutCounts tally, String policy) {
    return problem.withEstimate(
        tally.posterior().estimate(policy, (int) tally.truncated(), (int) tally.undecided()));
  }

  private static Problem reviewed(
      Problem problem, ProblemRollouts second, ScoringSpec marking, String policy) {
    RolloutCounts tally = second.tally();
    if (tally.drawn() == 0) {
      return problem;
    }
    String verifier = marking.verifierOf(problem);
    MajorityVote vote = MajorityVote.of(verifier, problem.answer(), second.answers());
    return problem.withEstimate(
        requireNonNull(problem.estimate())
            .withStrong(
                policy,
                (int) tally.rollouts(),
                (int) tally.passes(),
                vote.answer(),
                MajorityVote.isPossible(verifier) ? vote.disputes(tally.rollouts()) : null));
  }

  /** A domain's rollouts, and how many of its problems offer each number of options. */
  private record Domain(RolloutCounts tally, Map<Integer, Long> options) implements Serializable {
    static Domain of(Problem problem, RolloutCounts tally) {
      int options =
          Choices.parse(problem.answer())
              .map(choices -> choices.options().size())
              .orElse(problem.answer().matches("(?i)true|false|yes|no") ? 2 : 0);
      return new Domain(tally, options == 0 ? Map.of() : Map.of(options, 1L));
    }

    Domain plus(Domain more) {
      Map<Integer, Long> both = new TreeMap<>(options);
      more.options.forEach((count, problems) -> both.merge(count, problems, Long::sum));
      return new Domain(tally.plus(more.tally), both);
    }

    ObjectNode json() {
      return counts(tally).set("options", Json.tree(options));
    }

    static ObjectNode counts(RolloutCounts tally) {
      return ((ObjectNode) Json.tree(tally))
          .retain("rollouts", "passes", "truncated", "undecided", "tokens");
    }
  }
}
