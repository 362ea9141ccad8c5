package whetstone.internal.report.rollouts;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Iterators;
import com.google.common.collect.ListMultimap;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Json;
import whetstone.internal.core.Problem;
import whetstone.internal.storage.dataset.RolloutPartition;
import whetstone.internal.storage.dataset.StoredRollout;
import whetstone.internal.storage.dataset.StoredVerdict;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.verify.Scoring;
import whetstone.verify.Verdict;

/**
 * How problems are posed and judged, and so which stored rollouts and verdicts are theirs.
 *
 * @param verifier judges in place of each problem's own, which still words the instruction
 */
public record ScoringSpec(
    Scoring scoring, @Nullable String verifier, @Nullable ImportedRollouts imported)
    implements Serializable {
  /**
   * A rollout that need not be generated.
   *
   * @param stored false if it has only just been imported
   */
  public record Known(StoredRollout rollout, @Nullable StoredVerdict verdict, boolean stored)
      implements Serializable {
    /** A verifier that could not decide may only have run out of time, so it is asked again. */
    public boolean needsScoring() {
      return verdict == null || verdict.correct() == null;
    }

    public Known slim() {
      return needsScoring() || !stored ? this : new Known(rollout.withoutText(), verdict, true);
    }
  }

  /** A problem, less all that finding its rollouts and verdicts does not need. */
  public record Claim(String id, String prompt, String verifier, int version, String options)
      implements Serializable {
    public StoredVerdict verdict(StoredRollout rollout, Verdict verdict) {
      return new StoredVerdict(
          id,
          prompt,
          rollout.number(),
          rollout.response(),
          verifier,
          version,
          options,
          verdict.correct(),
          verdict.reward(),
          verdict.extracted(),
          verdict.status());
    }

    /**
     * Its rollouts by number, from those of its prompt. Of two with one number, the lower hash
     * wins.
     */
    public SortedMap<Integer, Known> recall(
        Iterable<StoredRollout> rollouts, Iterable<StoredVerdict> verdicts) {
      Map<String, StoredVerdict> byResponse = new HashMap<>();
      for (StoredVerdict verdict : verdicts) {
        if (equals(
            new Claim(
                verdict.id(),
                verdict.prompt(),
                verdict.verifier(),
                verdict.version(),
                verdict.options()))) {
          byResponse.merge(verdict.response(), verdict, BinaryOperator.minBy(BEST_FIRST));
        }
      }
      SortedMap<Integer, Known> known = new TreeMap<>();
      for (StoredRollout rollout : rollouts) {
        known.merge(
            rollout.number(),
            new Known(rollout, byResponse.get(rollout.response()), true),
            BinaryOperator.minBy(Comparator.comparing(one -> one.rollout().response())));
      }
      return known;
    }
  }

  /** Some of a series, in memory. */
  public static final class Shelf {
    private final ListMultimap<String, StoredRollout> rollouts = ArrayListMultimap.create();
    private final ListMultimap<String, StoredVerdict> verdicts = ArrayListMultimap.create();

    public Shelf(
        RolloutPartition series,
        List<String> tasks,
        Predicate<String> prompts,
        Consumer<Location> damaged) {
      for (String task : tasks) {
        Iterators.filter(series.rollouts(task, damaged), row -> prompts.test(row.prompt()))
            .forEachRemaining(row -> rollouts.put(row.prompt(), row));
        Iterators.filter(series.verdicts(task, damaged), row -> prompts.test(row.prompt()))
            .forEachRemaining(row -> verdicts.put(row.prompt(), row));
      }
    }

    public SortedMap<Integer, Known> recall(Claim claim) {
      return claim.recall(rollouts.get(claim.prompt()), verdicts.get(claim.prompt()));
    }
  }

  private static final Comparator<StoredVerdict> BEST_FIRST =
      Comparator.<StoredVerdict, Boolean>comparing(verdict -> verdict.correct() == null)
          .thenComparing(StoredVerdict::status);

  public String verifierOf(Problem problem) {
    return requireNonNullElse(verifier, problem.verifier());
  }

  public Claim claim(Problem problem) {
    List<Object> asked = new ArrayList<>();
    for (Map<String, String> message : scoring.pose(problem)) {
      asked.addAll(
          List.of(requireNonNull(message.get("role")), requireNonNull(message.get("content"))));
    }
    // Problems with one prompt share what is generated, but a file gives each its own responses.
    if (imported != null) {
      asked.add(imported.id(problem));
    }
    String name = verifierOf(problem);
    return new Claim(
        problem.id(),
        Hashes.hex(asked.toArray()),
        name,
        scoring.verifier(name).version(),
        Json.tree(scoring.options().getOrDefault(name, Map.of())).toString());
  }
}
