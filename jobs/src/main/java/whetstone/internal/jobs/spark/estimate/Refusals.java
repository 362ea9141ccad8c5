package whetstone.internal.jobs.spark.estimate;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.Serializable;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import whetstone.internal.core.Json;
import whetstone.internal.core.Problem;
import whetstone.internal.model.ModelException;

/**
 * Counts the problems whose prompts a server refused.
 *
 * @param first those with the lowest ids
 */
record Refusals(long problems, List<Refusal> first) implements Serializable {
  static final Refusals NONE = new Refusals(0, List.of());

  private static final int MAX_LISTED = 100;

  record Refusal(String id, String source, String reason) implements Serializable {}

  static Refusals of(Problem problem, @Nullable String reason) {
    return reason == null
        ? NONE
        : new Refusals(1, List.of(new Refusal(problem.id(), problem.source(), reason)));
  }

  Refusals plus(Refusals more) {
    return more.problems == 0
        ? this
        : new Refusals(
            problems + more.problems,
            Stream.concat(first.stream(), more.first.stream())
                .sorted(Comparator.comparing(Refusal::id))
                .limit(MAX_LISTED)
                .toList());
  }

  /** Throws if the refusals left the job with no rollout at all. */
  void requireSome(RolloutCounts total) {
    if (problems > 0 && total.drawn() == 0) {
      throw new ModelException(
          "The server refused every problem. For problem %s, %s"
              .formatted(first.get(0).id, first.get(0).reason));
    }
  }

  /** Adds {@code refused} to the findings, unless there were none. */
  void addTo(ObjectNode findings) {
    if (problems > 0) {
      findings.set("refused", Json.tree(this));
    }
  }

  /**
   * Stops a task when a server refuses many problems in a row, since the cause is then in the
   * settings. It counts in the dataset's order, so that a rerun, which asks only for what is not
   * stored, ends as the first run would have.
   */
  static final class Streak {
    static final int LIMIT = 20;

    private int length;

    void add(Problem problem, ProblemRollouts done) {
      if (done.refusal() == null) {
        length = done.counts().drawn() > 0 ? 0 : length;
        return;
      }
      LoggerFactory.getLogger(Refusals.class)
          .warn("Problem {} is unmeasured: {}", problem.id(), done.refusal());
      if (++length >= LIMIT) {
        throw new ModelException(
            "The server refused %d problems in a row. For the last, problem %s of %s, %s Correct the settings, or leave such problems out."
                .formatted(length, problem.id(), problem.source(), done.refusal()));
      }
    }
  }
}
