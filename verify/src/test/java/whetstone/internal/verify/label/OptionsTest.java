package whetstone.internal.verify.label;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import whetstone.internal.core.Choices;
import whetstone.internal.core.Json;
import whetstone.verify.Verdict;

class OptionsTest {
  private static Verdict verdict(String right, List<String> options, String response) {
    return new LabelVerifier()
        .verify(Json.tree(new Choices(right, options)).toString(), response.replace('¶', '\n'));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "It floats.¶Answer C | true",
        "It floats.¶Correct answer (C). | true",
        "It floats.¶C is the answer | true",
        "It floats. Cork is the best choice. | true",
        "只有它会浮起来，故选C。 | true",
        "答案为：（Ｃ） | true",
        "We need \\boxed{\\rho < 1}, which one meets.¶¶**Answer: C** | true",
        "We need \\boxed{\\rho < 1}.¶Answer: C | true",
        "It is \\boxed{C}. That was easy.¶Answer: C | true",
        "It is \\boxed{A}. That was easy.¶Answer: C | false",
        "It is \\boxed{C}. That was easy.¶Answer: A | false",
        "We need \\boxed{A < 1}. One meets it. The correct option is C. | true",
        "We need \\boxed{\\rho < 1}. One meets it. So C is the answer. | true",
        "\\boxed{A or B}. The correct option is C. | false",
        "答案：C¶因此选项不难判断。 | true",
        "The answer is not \\boxed{C}. | false",
        "C is not the answer | false",
        "A or C is the answer | false",
        "Answer A C | false",
        "Answer C is wrong. | false",
        "故选A或C。 | false",
        "不应选C。 | false"
      })
  void readsLooseMarkers(String response, boolean correct) {
    assertThat(verdict("C", List.of("glass", "stone", "cork"), response).correct())
        .isEqualTo(correct);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "A | The correct option is: A) $-3$ | true",
        "A | A) $-3$. It is negative. | true",
        "B | Answer: B) $-3$ | false",
        "C | Answer: C) $3\\sqrt2$ | true",
        "C | \\boxed{\\sqrt{18}} | true",
        "B | \\boxed{\\sqrt{18}} | false",
        "D | \\boxed{\\dfrac14} | true",
        "D | Answer: 0.25 | true",
        "E | Answer: 1,2,3 | true",
        "E | Answer: 3, 2, 1 | false"
      })
  void anOptionIsNamedByItsValue(String right, String response, boolean correct) {
    List<String> options = List.of("$-3$", "3", "$3 \\sqrt{2}$", "$\\frac{1}{4}$", "1, 2, 3");
    assertThat(verdict(right, options, response).correct()).isEqualTo(correct);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "Answer: B, D | true",
        "Answer: DB | true",
        "Answer: D B | true",
        "The answer is (D) and (B). | true",
        "The correct answers are B and D. | true",
        "Answer: owl, hen | true",
        "Answer: B) hen, D) owl | true",
        "Answer: B, D, because both lay eggs. | true",
        "Answer:¶- B¶- D | true",
        "\\boxed{BD} | true",
        "\\boxed{D} and \\boxed{B} | true",
        "故选BD。 | true",
        "Answer: B | false",
        "Answer: A, B, D | false",
        "Answer: B or D | false",
        "Answer: B, D, or maybe A | false",
        "Answer:¶B¶D¶A | false",
        "\\boxed{B} or \\boxed{D} | false",
        "\\boxed{B}. Or maybe D. | false"
      })
  void severalRightOptionsMustAllBeGivenInAnyOrder(String response, boolean correct) {
    assertThat(verdict("B, D", List.of("cow", "hen", "dog", "owl"), response).correct())
        .isEqualTo(correct);
  }

  @Test
  void severalRightOptionsAreStoredInOrder() {
    List<String> options = List.of("cow", "hen", "dog", "owl");
    Choices choices = Choices.of(Choices.allNamed("D B", options).orElseThrow(), options);
    assertThat(choices.letters()).containsExactly("B", "D");
    assertThat(choices.text()).isEqualTo("hen, owl");
    assertThat(Choices.parse(Json.tree(choices).toString())).contains(choices);
    assertThat(Choices.allNamed("BAD", options)).isEmpty();
  }

  @Test
  void aPhraseThatIsAValueEqualsItsSymbol() {
    assertThat(new LabelVerifier().verify("No solution", "\\boxed{\\emptyset}").correct()).isTrue();
    assertThat(new LabelVerifier().verify("No solution", "\\boxed{\\infty}").correct()).isFalse();
  }
}
