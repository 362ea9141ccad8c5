package whetstone.internal.verify.tasks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import whetstone.internal.verify.Verifiers;

/** Each answer is worked out again from the question's text alone. */
class TaskTest {
  @Test
  void arithmetic() {
    for (Generated problem : Task.ARITHMETIC.generate(500, 1)) {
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
    for (Generated problem : Task.DEDUCTION.generate(500, 1)) {
      String beaten =
          problem.question().endsWith("max") ? ">" + problem.answer() : problem.answer() + ">";
      assertThat(problem.question().replaceAll(" m..$", ""))
          .contains(problem.answer())
          .doesNotContain(beaten);
    }
  }

  @Test
  void lists() {
    for (Generated problem : Task.LISTS.generate(500, 1)) {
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
    for (Task task : Task.values()) {
      List<Generated> problems = task.generate(300, 1);
      assertThat(problems)
          .doesNotHaveDuplicates()
          .isEqualTo(task.generate(300, 1))
          .isNotEqualTo(task.generate(300, 2));
      assertThat(problems).extracting(Generated::level).containsOnly(1, 2, 3);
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
    assertThatThrownBy(() -> Task.ARITHMETIC.generate(20_000, 1))
        .hasMessageContaining("Ask for fewer");
  }
}
