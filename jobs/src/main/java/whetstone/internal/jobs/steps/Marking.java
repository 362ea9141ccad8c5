package whetstone.internal.jobs.steps;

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
import whetstone.internal.curation.Hashes;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Problem;
import whetstone.internal.curation.dataset.Series;
import whetstone.internal.curation.dataset.StoredRollout;
import whetstone.internal.curation.dataset.StoredVerdict;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.verify.Scoring;
import whetstone.verify.Verdict;

/**
 * How problems are posed and judged, and so which stored rollouts and verdicts are theirs.
 *
 * @param verifier judges in place of each problem's own, which still words the instruction
 */
record Marking(Scoring scoring, @Nullable String verifier, @Nullable Imported imported)
    implements Serializable {
  /**
   * A rollout that need not be generated.
   *
   * @param stored false if it has only just been imported
   */
  record Known(StoredRollout rollout, @Nullable StoredVerdict verdict, boolean stored)
      implements Serializable {
    /** A verifier that could not decide may only have run out of time, so it is asked again. */
    boolean needsScoring() {
      return verdict == null || verdict.correct() == null;
    }

    Known slim() {
      return needsScoring() || !stored ? this : new Known(rollout.withoutText(), verdict, true);
    }
  }

  /** A problem, less all that finding its rollouts and verdicts does not need. */
  record Claim(String id, String prompt, String verifier, int version, String options)
      implements Serializable {
    StoredVerdict verdict(StoredRollout rollout, Verdict verdict) {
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
    SortedMap<Integer, Known> recall(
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
  static final class Shelf {
    private final ListMultimap<String, StoredRollout> rollouts = ArrayListMultimap.create();
    private final ListMultimap<String, StoredVerdict> verdicts = ArrayListMultimap.create();

    Shelf(
        Series series, List<String> tasks, Predicate<String> prompts, Consumer<Location> damaged) {
      for (String task : tasks) {
        Iterators.filter(series.rollouts(task, damaged), row -> prompts.test(row.prompt()))
            .forEachRemaining(row -> rollouts.put(row.prompt(), row));
        Iterators.filter(series.verdicts(task, damaged), row -> prompts.test(row.prompt()))
            .forEachRemaining(row -> verdicts.put(row.prompt(), row));
      }
    }

    SortedMap<Integer, Known> recall(Claim claim) {
      return claim.recall(rollouts.get(claim.prompt()), verdicts.get(claim.prompt()));
    }
  }

  private static final Comparator<StoredVerdict> BEST_FIRST =
      Comparator.<StoredVerdict, Boolean>comparing(verdict -> verdict.correct() == null)
          .thenComparing(StoredVerdict::status);

  String verifierOf(Problem problem) {
    return requireNonNullElse(verifier, problem.verifier());
  }

  Claim claim(Problem problem) {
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
