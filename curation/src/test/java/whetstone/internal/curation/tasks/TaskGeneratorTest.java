package whetstone.internal.curation.tasks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import whetstone.internal.verify.Verifiers;

/** Each answer is worked out again from the question's text alone. */
class TaskGeneratorTest {
  @Test
  void arithmetic() {
    for (GeneratedProblem problem : TaskGenerator.ARITHMETIC.generate(500, 1)) {
      assertThat(problem.answer())
          .isEqualTo(
              ""
                  + Arrays.stream(problem.question().split("(?=[+-])"))
                      .mapToInt(Integer::parseInt)
                      .sum());
    }
  }

  @Test
  void deduction() {
    for (GeneratedProblem problem : TaskGenerator.DEDUCTION.generate(500, 1)) {
      String beaten =
          problem.question().endsWith("max") ? ">" + problem.answer() : problem.answer() + ">";
      assertThat(problem.question().replaceAll(" m..$", ""))
          .contains(problem.answer())
          .doesNotContain(beaten);
    }
  }

  @Test
  void lists() {
    for (GeneratedProblem problem : TaskGenerator.LISTS.generate(500, 1)) {
      String digits = problem.question().substring(5);
      Map<String, String> answers =
          Map.of(
              "sort",
                  digits
                      .chars()
                      .sorted()
                      .mapToObj(Character::toString)
                      .collect(Collectors.joining()),
              "flip", new StringBuilder(digits).reverse().toString(),
              "roll", digits.substring(1) + digits.charAt(0));
      assertThat(problem.answer()).isEqualTo(answers.get(problem.question().substring(0, 4)));
    }
  }

  @Test
  void problemsAreSeededDistinctAndSolvedByTheirSolutions() {
    for (TaskGenerator task : TaskGenerator.values()) {
      List<GeneratedProblem> problems = task.generate(300, 1);
      assertThat(problems)
          .doesNotHaveDuplicates()
          .isEqualTo(task.generate(300, 1))
          .isNotEqualTo(task.generate(300, 2));
      assertThat(problems).extracting(GeneratedProblem::level).containsOnly(1, 2, 3);
      assertThat(problems)
          .allMatch(
              problem ->
                  Verifiers.named(task.verifier())
                      .verify(problem.answer(), problem.solution())
                      .correct());
    }
  }

  @Test
  void askingForMoreThanExistIsRefused() {
    assertThatThrownBy(() -> TaskGenerator.ARITHMETIC.generate(20_000, 1))
        .hasMessageContaining("Ask for fewer");
  }
}
