package whetstone.internal.verify.math;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import com.google.common.io.Resources;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.core.Settings;
import whetstone.verify.Verifier;

class MathVerifierTest {
  private static final MathVerifier MATH = new MathVerifier();

  static Stream<String> lines(String file) throws IOException {
    return Resources.readLines(Resources.getResource("math/" + file), UTF_8).stream()
        .filter(line -> !line.isEmpty() && !line.startsWith("# "));
  }

  static Stream<String> pairs() throws IOException {
    return lines("equivalence.txt");
  }

  static Stream<String> responses() throws IOException {
    return lines("responses.txt");
  }

  @ParameterizedTest
  @MethodSource("pairs")
  void compares(String line) {
    List<String> sides = Splitter.onPattern(" =[=/]= ").splitToList(line);
    assertThat(MATH.verify(sides.get(0), "\\boxed{" + sides.get(1) + "}").status())
        .as(line)
        .isEqualTo(line.contains(" === ") ? "correct" : "wrong");
  }

  @ParameterizedTest
  @MethodSource("responses")
  void findsTheAnswer(String line) {
    List<String> fields = Splitter.on(" :: ").splitToList(line.replace('¶', '\n'));
    assertThat(MATH.verify(fields.get(0), fields.get(1)).status())
        .as(line)
        .isEqualTo(fields.get(2));
  }

  @Test
  void chatterAfterTheAnswerIsIgnored() {
    assertThat(MATH.verify("56", "#### 56\n" + "We took 3 steps, or so. ".repeat(20)).correct())
        .isTrue();
  }

  @Test
  void aReferenceThatIsEmptyOrTooLongIsUnusable() {
    assertThat(MATH.verify("", "").status()).isEqualTo("bad_reference");
    assertThat(MATH.verify("1".repeat(1001), "").status()).isEqualTo("bad_reference");
    assertThat(MATH.verify("1".repeat(1000), "").status()).isEqualTo("no_answer");
  }

  @Test
  void aCommandThatWasReadAsAnEscapeIsRestored() {
    assertThat(MATH.verify("\frac{1}{4} \times 2", "\\boxed{0.5}").correct()).isTrue();
    assertThat(MATH.verify("\text{odd}", "\\boxed{odd}").correct()).isTrue();
  }

  @Test
  void theStartOfAnOverlongAnswerIsNotTakenForIt() {
    assertThat(MATH.verify("5", "The answer is 5" + " ".repeat(2000) + "or 6").correct()).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "boxed | \\boxed{5} | correct",
        "boxed | \\boxed{5} or 6 | wrong",
        "boxed | #### 5 | no_answer",
        "boxed | The answer is 5 | no_answer",
        "boxed | 5 | no_answer",
        "hashes | #### 5 | correct",
        "hashes | \\boxed{5} | no_answer",
        "tags | <answer>5</answer> | correct",
        "tags | <answer>5</answer></think> | no_answer"
      })
  void strictModeTakesOnlyTheFormatThatItAsksFor(String format, String response, String status) {
    Verifier strict = MATH.with(Settings.flags(Map.of("strict", true, "format", format)));
    assertThat(strict.verify("5", response).status()).isEqualTo(status);
    assertThat(strict.instruction())
        .contains(Map.of("boxed", "\\boxed", "hashes", "####", "tags", "<answer>").get(format));
  }

  @Test
  void wrongOptionsAreRefused() {
    assertThatThrownBy(() -> MATH.with(Settings.flags(Map.of("strikt", true))))
        .hasMessageContaining("The nearest is strict");
    assertThatThrownBy(() -> MATH.with(Settings.flags(Map.of("format", "box"))))
        .hasMessageContaining("The nearest is boxed");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{",
        "(",
        "|",
        "-",
        "\\boxed{",
        "\\boxed{1} ",
        "#### ",
        "#### Step\n",
        "answer is ",
        "9^{",
        "9^",
        "9!",
        "\\(",
        " ",
        "1,000",
        "\\sqrt",
        "\\sin",
        "\\frac",
        "\\pm1",
        "\\$",
        "or ",
        "<answer>"
      })
  void aHostileResponseGetsAVerdict(String piece) {
    assertThat(MATH.verify("7", piece.repeat(50_000)).correct()).isFalse();
    for (int length : new int[] {30, 999}) {
      String answer = piece.repeat(length / piece.length()) + "9";
      assertThat(MATH.verify("7", "\\boxed{" + answer + "}").correct()).isFalse();
    }
  }

  @Test
  void workIsCountedSoThatATrueButCostlyAnswerIsWrong() {
    String zero = "+\\sin x-\\sin x";
    assertThat(MATH.verify("x", "\\boxed{x" + zero + "}").correct()).isTrue();
    assertThat(MATH.verify("x", "\\boxed{x" + zero.repeat(60) + "}").correct()).isFalse();
  }
}
