package whetstone.internal.curation.source;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.core.Choices;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;
import whetstone.internal.core.Settings;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.verify.Verifiers;
import whetstone.internal.verify.math.MathVerifier;
import whetstone.verify.Verifier;

@EnabledIfEnvironmentVariable(
    named = "WHETSTONE_DATA",
    matches = ".+",
    disabledReason = "needs the public data")
class MathDataTest {
  private static final Verifier MATH = new MathVerifier();

  private static List<Problem> problems(String file) throws IOException {
    Source source =
        Source.of(
            Location.of(System.getenv("WHETSTONE_DATA") + "/" + file),
            Settings.NONE,
            Verifiers.names());
    List<Problem> problems = new ArrayList<>();
    for (Row row : SourceFile.of(source, skipped -> {}).get(0).rows()) {
      // A few problems list options, and so go to the label verifier.
      if (Choices.parse(row.problem().answer()).isEmpty()) {
        problems.add(row.problem());
      }
    }
    assertThat(problems).hasSizeGreaterThanOrEqualTo(490);
    return problems;
  }

  @ParameterizedTest
  @ValueSource(strings = {"benchmarks/math500.jsonl", "benchmarks/gsm8k-test.jsonl"})
  void realSolutionsPassAgainstTheirOwnAnswersOnly(String file) throws IOException {
    for (Problem problem : problems(file)) {
      assertThat(MATH.verify(problem.answer(), problem.solution()).correct())
          .as(problem.solution())
          .isTrue();
      assertThat(MATH.verify("987654", problem.solution()).correct())
          .as(problem.solution())
          .isFalse();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"corpora/math-8k.json.gz", "corpora/cmath-chinese.jsonl"})
  void realAnswersEqualThemselves(String file) throws IOException {
    assertThat(problems(file))
        .map(Problem::answer)
        .filteredOn(answer -> answer != null && !answer.isBlank())
        .allMatch(answer -> MATH.verify(answer, "\\boxed{" + answer + "}").correct());
  }
}
