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
import whetstone.internal.core.Estimate;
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
 * Runs the Spark passes of an {@link EstimateJob}: one or more with the first model, and then one
 * with the strong model. Each pass ends before the next begins, since an executor holds one model.
 */
final class EstimatePasses {

  private final EstimateJob settings;
  private final SparkJob job;
  private final long size;
  private final RolloutStore store;
  private final JavaRDD<ShardSlice> slices;
  private final StoredRolloutJoin stored;

  EstimatePasses(EstimateJob settings, SparkJob job, Dataset input, RolloutStore store) {
    this.settings = settings;
    this.job = job;
    this.size = input.size();
    this.store = store;
    slices = RolloutWorker.slices(job, input, settings.rollouts());
    stored = new StoredRolloutJoin(job, slices);
  }

  /** Does all the sampling. {@code file} is the checksum of the imported rollouts. */
  JavaRDD<Row> rows(
      @Nullable ModelHandle model, @Nullable String file, @Nullable ModelHandle strong) {
    String policy = model == null ? "imported-" + file : model.fingerprint();
    RolloutPartition partition = partition(model, file);
    JavaRDD<Problem> problems = slices.flatMap(ShardSlice::rows).map(Row::problem);
    JavaRDD<ProblemRollouts> first = firstPasses(model, partition);
    ObjectNode findings = Json.object();
    Map<String, DomainCounts> domains =
        new TreeMap<>(
            problems
                .zip(first)
                .mapToPair(
                    row ->
                        new Tuple2<>(
                            row._1().domain(), DomainCounts.of(row._1(), row._2().counts())))
                .reduceByKeyLocally(DomainCounts::plus));
    RolloutCounts total =
        domains.values().stream()
            .map(DomainCounts::counts)
            .reduce(RolloutCounts.NONE, RolloutCounts::plus);
    int cap = model == null ? 0 : settings.rollouts();
    findings.put("tokens", total.tokens());
    Refusals refusals = refusals(problems, first);
    refusals.requireSome(total);
    refusals.addTo(findings);
    SourceSummary.addUnsolved(problems, first, findings);
    long saved =
        first
            .filter(done -> done.refusal() == null)
            .map(done -> Math.max(0, cap - done.counts().drawn()))
            .fold(0L, Long::sum);
    findings.set("rollouts", sourceCounts(total, partition).put("saved", saved));
    findings.set("by_domain", Json.tree(Maps.transformValues(domains, domain -> domain.json())));
    JavaRDD<Problem> measured =
        problems.zip(first).map(row -> withEstimate(row._1(), row._2().counts(), policy));
    if (strong != null) {
      measured = strongPass(measured, first, strong, findings);
    }
    findings.put(
        "store",
        settings.store() == null ? RolloutStore.WITHIN_ESTIMATE : settings.store().address());
    if (file != null) {
      findings.put("unmatched_ids", stored.unmatched());
    }
    if (!stored.damaged().isEmpty()) {
      findings
          .putObject("damaged")
          .put("files", stored.damaged().size())
          .put("first", stored.damaged().first());
    }
    job.findings(() -> findings);
    return measured.map(Row::kept);
  }

  private static Refusals refusals(JavaRDD<Problem> problems, JavaRDD<ProblemRollouts> results) {
    return problems
        .zip(results)
        .map(row -> Refusals.of(row._1(), row._2().refusal()))
        .fold(Refusals.NONE, Refusals::plus);
  }

  /**
   * Runs the first model. Under a budget, each pass brings every undecided problem to the same
   * count, which rises by what the settled problems left unspent. The result therefore depends on
   * neither order nor partitioning.
   */
  private JavaRDD<ProblemRollouts> firstPasses(
      @Nullable ModelHandle model, RolloutPartition partition) {
    ScoringSpec scoringSpec =
        new ScoringSpec(settings.scoring(), settings.verifier(), settings.imported());
    JavaRDD<RolloutWorker.Input> entries = stored.entries(partition, scoringSpec, model);
    int cap = model == null ? 0 : settings.rollouts();
    boolean escalates = settings.strong() != null;
    IsFinal isFinal =
        done -> (done.settled() || done.counts().drawn() >= cap) && !(escalates && done.unsolved());
    int limit = settings.budget() == 0 ? cap : Math.min(cap, settings.budget());
    JavaRDD<RolloutWorker.Input> pending = entries;
    boolean watched = true;
    while (true) {
      JavaRDD<ProblemRollouts> results =
          pass(
              pending,
              model,
              partition,
              plan(scoringSpec, limit, settings.band(), false),
              isFinal,
              watched);
      watched = false;
      if (limit >= cap) {
        return results;
      }
      long left =
          settings.budget() * size - results.map(done -> done.counts().drawn()).fold(0L, Long::sum);
      long undecided =
          results.filter(done -> !done.settled() && done.counts().drawn() < cap).count();
      if (undecided == 0 || left < undecided) {
        return results;
      }
      limit = (int) Math.min(cap, limit + left / undecided);
      pending = resumed(entries, results);
    }
  }

  private JavaRDD<Problem> strongPass(
      JavaRDD<Problem> problems,
      JavaRDD<ProblemRollouts> first,
      ModelHandle strong,
      ObjectNode findings) {
    ScoringSpec scoringSpec = new ScoringSpec(settings.scoring(), settings.verifier(), null);
    RolloutPartition partition = partition(strong, null);
    JavaRDD<ProblemRollouts> second =
        pass(
            resumed(
                stored.entries(partition, scoringSpec, strong),
                first.map(
                    done -> done.unsolved() ? ProblemRollouts.NOT_YET : ProblemRollouts.SKIPPED)),
            strong,
            partition,
            plan(scoringSpec, requireNonNull(settings.strong()).rollouts(), null, true),
            done -> true,
            false);
    JavaRDD<Problem> reviewed =
        problems
            .zip(second)
            .map(row -> withStrongEstimate(row._1(), row._2(), scoringSpec, strong.fingerprint()));
    RolloutCounts total =
        second.map(ProblemRollouts::counts).fold(RolloutCounts.NONE, RolloutCounts::plus);
    findings.put("tokens", findings.path("tokens").asLong() + total.tokens());
    JavaRDD<Estimate> estimates = reviewed.map(Problem::estimate);
    findings
        .putObject("strong")
        .put("problems", first.filter(ProblemRollouts::unsolved).count())
        .put("solved", second.filter(done -> done.counts().passes() > 0).count())
        .put(
            "likely_wrong", estimates.filter(one -> Boolean.TRUE.equals(one.likelyWrong())).count())
        .<ObjectNode>setAll(DomainCounts.json(total))
        .setAll(sourceCounts(total, partition));
    refusals(problems, second).addTo(findings.withObjectProperty("strong"));
    return reviewed;
  }

  /** Whether a problem will get no more rollouts, for the progress display. */
  private interface IsFinal extends Predicate<ProblemRollouts>, Serializable {}

  /** Runs one pass and persists its small results, so that later actions generate nothing again. */
  private JavaRDD<ProblemRollouts> pass(
      JavaRDD<RolloutWorker.Input> entries,
      @Nullable ModelHandle model,
      RolloutPartition partition,
      RolloutWorker.SamplingPlan plan,
      IsFinal isFinal,
      boolean watched) {
    String run = UUID.randomUUID().toString();
    LongAccumulator meter = job.progressCounter();
    SourceMonitor monitor = new SourceMonitor(entries);
    SourceMonitor.Reporter reporter = watched ? monitor.reporter() : null;
    JavaRDD<ProblemRollouts> results =
        entries
            .<ProblemRollouts>mapPartitionsWithIndex(
                (slice, waiting) -> {
                  String task = run + "-" + slice;
                  return new RolloutWorker(
                      plan,
                      () -> requireNonNull(model).policy(),
                      withEarlierAttempts(waiting, plan.scoringSpec(), partition, task),
                      new RolloutWriter(partition, task),
                      (problem, done) -> {
                        meter.add(isFinal.test(done) ? 1 : 0);
                        if (reporter != null) {
                          reporter.add(problem, done);
                        }
                      });
                },
                true)
            .persist(StorageLevel.MEMORY_AND_DISK_SER());
    monitor.during(results::count);
    return results;
  }

  /**
   * Adds what a retried task's earlier attempts stored, which the job's one read of the store
   * missed.
   */
  static Iterator<RolloutWorker.Input> withEarlierAttempts(
      Iterator<RolloutWorker.Input> entries,
      ScoringSpec scoringSpec,
      RolloutPartition partition,
      String task) {
    ScoringSpec.InMemoryIndex earlier =
        new ScoringSpec.InMemoryIndex(partition, List.of(task), prompt -> true, file -> {});
    return Iterators.transform(
        entries,
        entry -> {
          Map<Integer, ScoringSpec.CachedRollout> cached =
              earlier.findRollouts(scoringSpec.lookupKey(entry.problem()));
          entry.cached().forEach(cached::putIfAbsent);
          return new RolloutWorker.Input(entry.problem(), cached, entry.before());
        });
  }

  private static JavaRDD<RolloutWorker.Input> resumed(
      JavaRDD<RolloutWorker.Input> entries, JavaRDD<ProblemRollouts> before) {
    return entries
        .zip(before)
        .map(row -> new RolloutWorker.Input(row._1().problem(), row._1().cached(), row._2()));
  }

  /**
   * Seeds depend on the prompt, as the store's key does, so a reused rollout equals the one that
   * would have been generated.
   */
  private RolloutWorker.SamplingPlan plan(
      ScoringSpec scoringSpec, int limit, @Nullable Band band, boolean votes) {
    long seed = settings.seed();
    return new RolloutWorker.SamplingPlan(
        scoringSpec,
        settings.sampling(),
        (problem, number) -> Hashes.seed(seed, "estimate", problem.prompt(), number),
        limit,
        band,
        votes);
  }

  /**
   * Opens the store's partition for this model. It is found by these fields, so they must not
   * change.
   */
  private RolloutPartition partition(@Nullable ModelHandle model, @Nullable String file) {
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
      job.requireFile(imported.file(), () -> file);
    }
    RolloutPartition partition = store.begin(description);
    // Only a driver writes this file, so an executor that has it shares the store.
    job.requireFile(partition.folder().resolve("series.json"));
    return partition;
  }

  private static ObjectNode sourceCounts(RolloutCounts total, RolloutPartition partition) {
    return Json.object()
        .put("series", partition.folder().name())
        .put("generated", total.generated())
        .put("reused", total.drawn() - total.generated() - total.imported())
        .put("imported", total.imported())
        .put("scored", total.scored());
  }

  private static Problem withEstimate(Problem problem, RolloutCounts counts, String policy) {
    return problem.withEstimate(
        counts.posterior().estimate(policy, (int) counts.truncated(), (int) counts.undecided()));
  }

  private static Problem withStrongEstimate(
      Problem problem, ProblemRollouts second, ScoringSpec scoringSpec, String policy) {
    RolloutCounts counts = second.counts();
    if (counts.drawn() == 0) {
      return problem;
    }
    String verifier = scoringSpec.verifierOf(problem);
    MajorityVote vote = MajorityVote.of(verifier, problem.answer(), second.answers());
    return problem.withEstimate(
        requireNonNull(problem.estimate())
            .withStrong(
                policy,
                (int) counts.rollouts(),
                (int) counts.passes(),
                vote.answer(),
                MajorityVote.isPossible(verifier) ? vote.disputes(counts.rollouts()) : null));
  }
}
