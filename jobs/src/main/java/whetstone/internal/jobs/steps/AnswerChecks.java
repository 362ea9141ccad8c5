package whetstone.internal.jobs.steps;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Set;
import java.util.stream.Stream;
import whetstone.internal.curation.Drop;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Problem;
import whetstone.internal.curation.Row;
import whetstone.internal.curation.source.Rule;
import whetstone.internal.curation.source.SourceFile;
import whetstone.internal.verify.Scoring;
import whetstone.verify.Verdict;
import whetstone.verify.Verifier;

/** The quality rules that need a problem's verifier. */
final class AnswerChecks {
  private AnswerChecks() {}

  /** The row, dropped if it breaks one of them. */
  static Row apply(Row row, SourceFile file, Scoring scoring) {
    Problem problem = row.problem();
    Set<Rule> rules = file.source().quality().rules();
    boolean audited = rules.contains(Rule.FAILED_AUDIT) && problem.solution() != null;
    if (row.drop() != null
        || problem.answer().isEmpty()
        || !(audited || rules.contains(Rule.UNREADABLE_ANSWER))) {
      return row;
    }
    Verifier verifier = scoring.verifier(problem.verifier());
    Verdict empty = verifier.verify(problem.answer(), "");
    if (empty.status().equals("bad_reference")) {
      return rules.contains(Rule.UNREADABLE_ANSWER)
          ? drop(row, file, Rule.UNREADABLE_ANSWER, verifier.name() + " cannot read it")
          : row;
    }
    if (!audited) {
      return row;
    }
    if (Boolean.TRUE.equals(empty.correct())) {
      return drop(row, file, Rule.FAILED_AUDIT, "an empty response passes");
    }
    scoring.require(Stream.of(problem.verifier()));
    // A verifier that cannot decide proves nothing against the row, unless its tests are why.
    Verdict solved = verifier.verify(problem.answer(), requireNonNull(problem.solution()));
    return Boolean.FALSE.equals(solved.correct()) || solved.status().equals("bad_tests")
        ? drop(row, file, Rule.FAILED_AUDIT, "its solution is judged " + solved.status())
        : row;
  }

  private static Row drop(Row row, SourceFile file, Rule rule, String found) {
    ObjectNode evidence =
        Json.object().put("file", file.name()).put("line", row.problem().origin().position());
    return new Row(row.problem(), new Drop(rule.toString(), evidence.put("found", found)));
  }
}
