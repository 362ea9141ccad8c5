package whetstone.internal.jobs.spark.estimate;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.collect.AbstractIterator;
import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Problem;
import whetstone.internal.jobs.spark.runtime.CompletionQueue;
import whetstone.internal.jobs.spark.runtime.SparkJob;
import whetstone.internal.model.GenerationRequest;
import whetstone.internal.model.Policy;
import whetstone.internal.model.Rollout;
import whetstone.internal.model.SamplingParams;
import whetstone.internal.report.rollouts.ScoringSpec;
import whetstone.internal.sampling.stats.Band;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.ShardSlice;
import whetstone.internal.storage.dataset.StoredRollout;
import whetstone.internal.storage.dataset.StoredVerdict;
import whetstone.internal.verify.Scoring;

/**
 * Samples and scores a task's problems, and gives their results in order. Many are under way at
 * once, and each asks for its next round as soon as its last is scored. A failed request ends the
 * task, and is never counted.
 */
final class RolloutWorker extends AbstractIterator<ProblemRollouts> implements AutoCloseable {
  /** Rollouts waiting for the policy or a verifier: enough to fill a large GPU's batch. */
  private static final int MOST_UNDER_WAY = 4096;

  /** Finished problems wait in memory for a slow one before them. */
  private static final int MOST_HELD = 8192;

  private static final long MOST_HELD_CHARS = 32 << 20;

  /** Gives the seed of a problem's rollout. */
  interface Seeds extends Serializable {
    long of(ScoringSpec.Claim problem, int number);
  }

  /**
   * What to draw.
   *
   * @param limit the most rollouts that a problem is brought to
   * @param band if given, a problem stops once it is surely inside or outside
   * @param votes whether to collect the answers
   */
  record Plan(
      ScoringSpec marking,
      SamplingParams sampling,
      Seeds seeds,
      int limit,
      @Nullable Band band,
      boolean votes)
      implements Serializable {}

  /** A problem, the rollouts that it has by number, and how far it was counted before. */
  record Entry(Problem problem, Map<Integer, ScoringSpec.Known> known, ProblemRollouts before)
      implements Serializable {
    static Entry of(Problem problem) {
      return new Entry(problem, Map.of(), ProblemRollouts.NOT_YET);
    }
  }

  private final Plan plan;
  private final Supplier<Policy> policy;
  private final Iterator<Entry> entries;
  private final @Nullable RolloutWriter publisher;
  private final Consumer<ProblemRollouts> finished;

  private final CompletionQueue inbox = new CompletionQueue();
  private final Deque<Open> held = new ArrayDeque<>();
  private final List<Asked> asked = new ArrayList<>();
  private final Set<String> readyVerifiers = new HashSet<>();
  private long heldChars;
  private long underWay;
  private boolean closed;

  /**
   * Starts nothing yet.
   *
   * @param policy asked for only if something must be generated
   * @param finished hears of each problem that got more rollouts, as soon as it has them all
   */
  RolloutWorker(
      Plan plan,
      Supplier<Policy> policy,
      Iterator<Entry> entries,
      @Nullable RolloutWriter publisher,
      Consumer<ProblemRollouts> finished) {
    this.plan = plan;
    this.policy = Suppliers.memoize(policy::get);
    this.entries = entries;
    this.publisher = publisher;
    this.finished = finished;
    if (TaskContext.get() != null) {
      TaskContext.get().addTaskCompletionListener((TaskCompletionListener) task -> close());
    }
  }

  /** The dataset over enough tasks to keep every executor busy, each small enough to redo. */
  static JavaRDD<ShardSlice> slices(SparkJob job, Dataset dataset, int rollouts) {
    long even = 1 + dataset.size() / (4L * job.spark().defaultParallelism());
    return job.spread(dataset, Math.max(128, Math.min(even, 65_536 / rollouts)));
  }

  @Override
  protected @Nullable ProblemRollouts computeNext() {
    while (true) {
      inbox.handle();
      inbox.check();
      while (underWay < MOST_UNDER_WAY
          && held.size() < MOST_HELD
          && heldChars < MOST_HELD_CHARS
          && entries.hasNext()) {
        Open problem = new Open(entries.next());
        held.add(problem);
        heldChars += problem.chars;
        problem.advance();
      }
      submit();
      if (held.isEmpty()) {
        close();
        return endOfData();
      }
      if (publisher != null) {
        publisher.publishIfDue();
      }
      ProblemRollouts result = held.element().result;
      if (result != null) {
        heldChars -= held.remove().chars;
        return result;
      }
      inbox.await();
    }
  }

  /** Stores what has been generated, and drops the rest: a dead task must not delay the next. */
  @Override
  public void close() {
    closed = true;
    inbox.handle();
    inbox.cancel();
    if (publisher != null) {
      publisher.publish();
    }
  }

  private record Asked(Open problem, List<Integer> numbers) {}

  private void submit() {
    if (asked.isEmpty()) {
      return;
    }
    List<GenerationRequest> requests =
        asked.stream().map(round -> round.problem.request(round.numbers)).toList();
    Iterator<CompletableFuture<List<Rollout>>> results =
        policy.get().generate(requests, plan.sampling).iterator();
    for (Asked round : asked) {
      inbox.when(results.next(), rollouts -> round.problem.generated(round.numbers, rollouts));
    }
    asked.clear();
  }

  /** A problem that has been started and not yet given out. */
  private final class Open {
    private final Entry entry;
    private final ScoringSpec.Claim claim;
    private final long chars;
    private final Map<MajorityVote.Answer, Integer> answers;
    private RolloutCounts tally;
    private int roundEnd;
    private @Nullable ProblemRollouts result;

    Open(Entry entry) {
      this.entry = entry;
      claim = plan.marking.claim(entry.problem);
      tally = entry.before.tally();
      answers = new HashMap<>(entry.before.answers());
      chars =
          entry.problem.text().length()
              + entry.problem.answer().length()
              + entry.problem.metadata().length()
              + entry.known.values().stream()
                  .mapToLong(known -> 256 + known.rollout().text().length())
                  .sum();
    }

    /** Starts rounds until one has to be waited for, or none is left. */
    void advance() {
      while (result == null && tally.drawn() >= roundEnd) {
        int drawn = (int) tally.drawn();
        boolean looks = drawn % Band.ROUND == 0 || drawn == tally.imported();
        boolean settled =
            entry.before.settled()
                || (plan.band != null && looks && plan.band.settles(tally.posterior()));
        roundEnd =
            plan.band == null
                ? plan.limit
                : Math.min(plan.limit, (drawn / Band.ROUND + 1) * Band.ROUND);
        // Imported rollouts cost nothing, so they all count.
        int imported =
            drawn > 0
                ? 0
                : (int)
                    entry.known.values().stream()
                        .filter(known -> known.rollout().imported())
                        .count();
        if (imported > 0) {
          roundEnd = imported;
        }
        if (settled || drawn >= roundEnd) {
          result = new ProblemRollouts(tally, Map.copyOf(answers), settled);
          if (drawn > entry.before.tally().drawn()) {
            finished.accept(result);
          }
        } else {
          startRound(drawn);
        }
      }
    }

    private void startRound(int from) {
      List<Integer> missing = new ArrayList<>();
      underWay += roundEnd - from;
      for (int number = from; number < roundEnd; number++) {
        ScoringSpec.Known known = entry.known.get(number);
        if ((known == null || known.needsScoring()) && readyVerifiers.add(claim.verifier())) {
          plan.marking.scoring().require(Stream.of(claim.verifier()));
        }
        if (known == null) {
          missing.add(number);
          continue;
        }
        if (!known.stored() && publisher != null) {
          publisher.add(known.rollout());
        }
        if (known.needsScoring()) {
          score(known.rollout(), false);
        } else {
          count(known.rollout(), requireNonNull(known.verdict()), false, false);
        }
      }
      if (!missing.isEmpty()) {
        asked.add(new Asked(this, missing));
      }
    }

    GenerationRequest request(List<Integer> numbers) {
      return new GenerationRequest(
          plan.marking.scoring().pose(entry.problem),
          numbers.stream().map(number -> plan.seeds.of(claim, number)).toList());
    }

    void generated(List<Integer> numbers, List<Rollout> rollouts) {
      for (int index = 0; index < numbers.size(); index++) {
        Rollout made = rollouts.get(index);
        String finish = made.finish().name().toLowerCase(Locale.ROOT);
        StoredRollout rollout =
            StoredRollout.of(
                claim.prompt(),
                numbers.get(index),
                made.text(),
                made.length(),
                made.tokens(),
                finish,
                false);
        if (publisher != null) {
          publisher.add(rollout);
        }
        if (!closed) {
          score(rollout, true);
        }
      }
    }

    private void score(StoredRollout rollout, boolean generated) {
      Scoring scoring = plan.marking.scoring();
      inbox.when(
          rollout.truncated()
              ? scoring.score(entry.problem, rollout.text(), true)
              : scoring.score(claim.verifier(), entry.problem.answer(), rollout.text()),
          judged -> {
            StoredVerdict verdict = claim.verdict(rollout, judged);
            if (publisher != null) {
              publisher.add(verdict);
            }
            count(rollout, verdict, generated, true);
            if (!closed) {
              advance();
            }
          });
    }

    private void count(
        StoredRollout rollout, StoredVerdict verdict, boolean generated, boolean scored) {
      underWay--;
      tally = tally.plus(RolloutCounts.of(rollout, verdict, generated, scored));
      if (plan.votes && MajorityVote.isPossible(claim.verifier()) && verdict.extracted() != null) {
        answers.merge(
            new MajorityVote.Answer(verdict.extracted(), Boolean.TRUE.equals(verdict.correct())),
            1,
            Integer::sum);
      }
    }
  }
}
