package whetstone.internal.jobs.spark.ingest;

import static java.util.Objects.requireNonNull;

import java.util.stream.Stream;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;
import whetstone.internal.curation.source.QualityFilter;
import whetstone.internal.curation.source.QualityRule;
import whetstone.internal.curation.source.SourceFile;
import whetstone.internal.verify.Scoring;
import whetstone.verify.Verdict;
import whetstone.verify.Verifier;

/** Applies the quality rules that call a problem's verifier. */
final class AnswerChecks {
  private AnswerChecks() {}

  /** The row, dropped if it breaks one of them. */
  static Row apply(Row row, SourceFile file, Scoring scoring) {
    Problem problem = row.problem();
    QualityFilter quality = file.source().quality();
    boolean audited = quality.applies(QualityRule.FAILED_AUDIT) && problem.solution() != null;
    if (row.drop() != null
        || problem.answer().isEmpty()
        || !(audited || quality.applies(QualityRule.UNREADABLE_ANSWER))) {
      return row;
    }
    Verifier verifier = scoring.verifier(problem.verifier());
    // Only an audit is worth a call to a batch verifier, which may be a judge model.
    Verdict empty = audited ? scoring.verify(problem, "") : verifier.verify(problem.answer(), "");
    if (empty.status().equals("bad_reference")) {
      return quality.applies(QualityRule.UNREADABLE_ANSWER)
          ? drop(row, file, QualityRule.UNREADABLE_ANSWER, verifier.name() + " cannot read it")
          : row;
    }
    if (!audited) {
      return row;
    }
    if (Boolean.TRUE.equals(empty.correct())) {
      return drop(row, file, QualityRule.FAILED_AUDIT, "an empty response passes");
    }
    scoring.require(Stream.of(problem.verifier()));
    // An undecided verdict does not drop the row, unless the row's own tests are broken.
    Verdict solved = scoring.verify(problem, requireNonNull(problem.solution()));
    return Boolean.FALSE.equals(solved.correct()) || solved.status().equals("bad_tests")
        ? drop(row, file, QualityRule.FAILED_AUDIT, "its solution is judged " + solved.status())
        : row;
  }

  private static Row drop(Row row, SourceFile file, QualityRule rule, String found) {
    return new Row(row.problem(), file.drop(rule, row.problem().origin().position(), found));
  }
}
