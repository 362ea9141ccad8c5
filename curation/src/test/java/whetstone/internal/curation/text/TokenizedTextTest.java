package whetstone.internal.curation.text;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TokenizedTextTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '@',
      quoteCharacter = '§',
      value = {
        "What is 2 + 3? @ what  is 2+3",
        "$\\dfrac{1}{2}$ of $x^{2}$ @ \\(\\frac{1}{2}\\) of x²",
        "He has 12,500 well-kept **red** apples. @ He has 12500 well kept red apples",
        "Find $\\left(3 \\cdot 4\\right) \\leq 2.50$! @ Find (3×4) <= 2.5",
        "$\\frac12 + 30^\\circ$, \\ldots \\sin\\pi r @ 1/2 + 30°, ... sin πr",
        "\\text{Find } \\mathbf{v}_{1} @ ## Find <b>v</b>₁",
        "- Add _one_ more\u200b line - then stop @ Add one more line—then stop",
        "\\\\sqrt{2} @ √2",
        "Add 2.\\nThen stop.\\n\\nnow @ Add 2. Then stop. now",
        "น้ำมี 3 แก้ว เหลือกี่แก้ว @ น้ำ มี3แก้วเหลือ กี่ แก้ว",
        "ຂ້ອຍມີ 3 ໝາກ @ ຂ້ອຍ ມີ3ໝາກ",
        "ខ្ញុំមាន ផ្លែប៉ោម @ ខ្ញុំ មានផ្លែប៉ោម",
        "ပန်းသီး သုံးလုံး @ ပန်းသီးသုံး လုံး",
        "사과가 몇 개입니까 @ 사과가 몇개 입니까",
        "Janet’s ducks @ Janet's ducks",
        "她还剩１２页？ @ 她 还剩 12 页?"
      })
  void foldsSpelling(String one, String other) {
    assertThat(TokenizedText.of(one).folded(0)).isEqualTo(TokenizedText.of(other).folded(0));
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
        "# . # . @ # # . .",
        "5 . 3 @ 5 3",
        "x/\\frac{a}{b} @ x/a/b",
        "\\frac{12}{5} @ \\frac{1}{25}",
        "return -value @ return value",
        "a \\neq b @ a eq b",
        "\\nu + 1 @ u + 1",
        "ไก่ @ ไก",
        "a & b @ a b"
      })
  void keepsWhatChangesAProblem(String one, String other) {
    assertThat(TokenizedText.of(one).folded(0)).isNotEqualTo(TokenizedText.of(other).folded(0));
  }

  @Test
  void anyTextGivesTokensThatLieInOrderWithinIt() {
    List<String> pieces =
        Splitter.on('|')
            .splitToList(
                "\\|\\frac|\\text|{|}|^|\\circ|1|2,000|.|5| |\n|a|word|'|*|_|#|<b>|>|-|½|²|π|汉|😀|\ud800|?|{,}");
    Random random = new Random(3);
    for (int trial = 0; trial < 20_000; trial++) {
      String text =
          random
              .ints(random.nextInt(12), 0, pieces.size())
              .mapToObj(pieces::get)
              .collect(Collectors.joining());
      TokenizedText tokens = TokenizedText.loose(text);
      for (int token = 0; token < tokens.size(); token++) {
        assertThat(tokens.end(token))
            .as(text)
            .isBetween(tokens.start(token), tokens.text().length());
        assertThat(tokens.start(token))
            .as(text)
            .isGreaterThanOrEqualTo(token == 0 ? 0 : tokens.end(token - 1));
        if (tokens.kind(token).isNumber()) {
          assertThat(tokens.value(token)).as(text).isNotNegative();
        }
      }
    }
  }
}
