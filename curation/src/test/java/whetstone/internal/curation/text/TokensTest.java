package whetstone.internal.curation.text;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TokensTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '@',
      quoteCharacter = '§',
      value = {
        "What is 2 + 3? @ what  is 2+3",
        "$\\dfrac{1}{2}$ of $x^{2}$ @ \\(\\frac{1}{2}\\) of x²",
        "He has 12,500 well-kept **red** apples. @ He has 12500 well kept red apples",
        "Find $\\left(3 \\cdot 4\\right) \\leq 2.50$! @ Find (3×4) <= 2.5",
        "Janet’s ducks @ Janet's ducks",
        "她还剩１２页？ @ 她 还剩 12 页?"
      })
  void foldsSpelling(String one, String other) {
    assertThat(Tokens.of(one).folded()).isEqualTo(Tokens.of(other).folded());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '@',
      quoteCharacter = '§',
      value = {
        "2+3 @ 2*3",
        "2*3 @ 2**3",
        "(2+3)*4 @ 2+3*4",
        "x^{2+1} @ x^2+1",
        "2² @ 22",
        "1½ @ 11/2",
        "Find 5! @ Find 5",
        "f'(x) @ f(x)",
        "1.5 @ 15",
        "100 @ 1",
        "007 @ 7",
        "a-b @ a b",
        "-6 @ 6",
        "3:4 @ 3 4",
        "2 *3 @ 2 3",
        "? @ .",
        "a & b @ a b"
      })
  void keepsWhatChangesAProblem(String one, String other) {
    assertThat(Tokens.of(one).folded()).isNotEqualTo(Tokens.of(other).folded());
  }
}
