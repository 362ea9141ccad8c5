package whetstone.internal.jobs.spark.estimate;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Ascii;
import java.io.Serializable;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import scala.Tuple2;
import whetstone.internal.core.Choices;
import whetstone.internal.core.Json;
import whetstone.internal.core.Problem;

/**
 * Sums up how a model did on some of a source's problems, with the answers that explain a source
 * that it never passes. The sum does not depend on the order of the problems.
 *
 * @param problems those with a verdict
 * @param answers the wrong answers that were repeated most often for one problem
 */
record SourceSummary(long problems, RolloutCounts counts, List<WrongAnswer> answers)
    implements Serializable {
  private static final int MAX_ANSWERS = 5;
  private static final int MAX_LENGTH = 60;
  private static final int MAX_UNSOLVED_SOURCES = 100;

  /** An answer that {@code count} {@code of} a problem's rollouts gave. */
  record WrongAnswer(String id, String answer, int count, long of, String reference)
      implements Serializable {}

  static SourceSummary of(Problem problem, ProblemRollouts done) {
    long rollouts = done.counts().rollouts();
    ProblemRollouts.Guess guess = done.commonest();
    return new SourceSummary(
        rollouts > 0 ? 1 : 0,
        done.counts(),
        guess == null
            ? List.of()
            : List.of(
                new WrongAnswer(
                    problem.id(), guess.answer(), guess.count(), rollouts, reference(problem))));
  }

  private static String reference(Problem problem) {
    return shortened(Choices.parse(problem.answer()).map(Choices::choice).orElse(problem.answer()));
  }

  static String shortened(String answer) {
    return Ascii.truncate(answer, MAX_LENGTH, "...");
  }

  SourceSummary plus(SourceSummary more) {
    return new SourceSummary(
        problems + more.problems,
        counts.plus(more.counts),
        Stream.concat(answers.stream(), more.answers.stream())
            .sorted(
                Comparator.comparingInt(WrongAnswer::count)
                    .reversed()
                    .thenComparing(WrongAnswer::id))
            .limit(MAX_ANSWERS)
            .toList());
  }

  /** Lists the largest sources that had no pass under {@code no_pass}, if there are any. */
  static void addUnsolved(
      JavaRDD<Problem> problems, JavaRDD<ProblemRollouts> results, ObjectNode findings) {
    problems
        .zip(results)
        .mapToPair(row -> new Tuple2<>(row._1().source(), SourceSummary.of(row._1(), row._2())))
        .reduceByKeyLocally(SourceSummary::plus)
        .entrySet()
        .stream()
        .filter(source -> source.getValue().unsolved())
        .sorted(
            Comparator.<Map.Entry<String, SourceSummary>>comparingLong(
                    source -> -source.getValue().problems())
                .thenComparing(Map.Entry::getKey))
        .limit(MAX_UNSOLVED_SOURCES)
        .forEach(
            source ->
                findings
                    .withObjectProperty("no_pass")
                    .set(source.getKey(), source.getValue().json()));
  }

  boolean unsolved() {
    return problems > 0 && counts.passes() == 0;
  }

  ObjectNode json() {
    return ((ObjectNode) Json.tree(counts))
        .retain("rollouts", "truncated", "unreadable", "empty")
        .put("problems", problems)
        .set("answers", Json.tree(answers));
  }
}
