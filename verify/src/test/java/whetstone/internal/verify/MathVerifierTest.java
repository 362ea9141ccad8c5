package whetstone.internal.verify;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.curation.Problem;
import whetstone.internal.curation.Row;
import whetstone.internal.curation.Settings;
import whetstone.internal.curation.dataset.Location;
import whetstone.internal.curation.source.Source;
import whetstone.verify.Verifier;

class MathVerifierTest {
  private static final Verifier MATH = Verifiers.named("math");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '§',
      textBlock =
          """
          19 | Final answer: **19** | correct
          19 | So the answer is 19. That took 3 steps. | correct
          56 | §#### 56\nI hope that 7 steps were clear. The answer is 3.§ | correct
          12500 | \\boxed{12{,}500} | correct
          1,080 | #### $1080.00 | correct
          0.5 | <answer> \\dfrac12 </answer> | correct
          \\frac{7}{2} | \\boxed{3\\frac{1}{2}} | correct
          25\\% | \\boxed{0.25} | correct
          18 | \\boxed{18 \\text{ dollars}} | correct
          5 | \\boxed{x = 5} | correct
          5 | First \\boxed{4}, but that was a slip, so \\boxed{5} | correct
          5 | \\boxed{4}</think>\\boxed{5} | correct
          1, 2 | \\boxed{1} and \\boxed{2} | correct
          \\left( 3, \\frac{\\pi}{2} \\right) | \\boxed{(3,\\dfrac{\\pi}{2})} | correct
          402 | 402 | correct
          6 | -6 | wrong
          \\frac{1}{3^{40}} | \\boxed{\\frac{1}{3^{41}}} | wrong
          5x+y=0 | \\boxed{x-7y=0} | wrong
          x=5 | \\boxed{y=5} | wrong
          \\frac{1}{3} | \\boxed{0.333333} | wrong
          5 | \\boxed{4} or \\boxed{5} | wrong
          5 | The answer is 5 or 6 | wrong
          5 | The answer is 5 million | wrong
          5 | The answer is not 5 | wrong
          5 | \\boxed{5x} | wrong
          5 | \\boxed{5 xy} | wrong
          5 | \\boxed{5!} | wrong
          5 | \\boxed{2+3} | wrong
          12 | \\boxed{1 2} | wrong
          1234 | \\boxed{1, 234} | wrong
          5 cm | \\boxed{5 km} | wrong
          5 | I tried 3, 4 and 5 | no_answer
          5 | <think>It is \\boxed{5} | no_answer
          5 | \\boxed{5}</think>I give up | no_answer
          5 | \\boxed{5 | no_answer
          §§ | \\boxed{} | bad_reference
          """)
  void judges(String answer, String response, String status) {
    assertThat(MATH.verify(answer, response).status()).isEqualTo(status);
  }

  @Test
  void aValueStaysRightInAnySpellingAndTurnsWrongWhenChanged() {
    Random random = new Random(11);
    for (int trial = 0; trial < 500; trial++) {
      long quarters = random.nextLong(-40_000_000, 40_000_000);
      int factor = random.nextInt(1, 9);
      for (String spelling :
          List.of(
              String.format(Locale.ROOT, "%,.2f", quarters / 4.0),
              "\\frac{%d}{%d}".formatted(quarters * factor, 4 * factor))) {
        assertThat(MATH.verify(quarters + "/4", "\\boxed{" + spelling + "}").correct())
            .as(spelling)
            .isTrue();
        assertThat(MATH.verify((quarters + 1) + "/4", "\\boxed{" + spelling + "}").correct())
            .as(spelling)
            .isFalse();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{",
        "\\boxed{",
        "\\boxed{1} ",
        "#### ",
        "#### Step\n",
        "answer is ",
        "9^{",
        "\\(",
        " ",
        "1,000"
      })
  void aHostileResponseGetsAVerdict(String piece) {
    assertThat(MATH.verify("7", piece.repeat(50_000)).correct()).isFalse();
    assertThat(MATH.verify("7", "\\boxed{" + piece.repeat(100) + "}").correct()).isFalse();
  }

  @Test
  @EnabledIfEnvironmentVariable(
      named = "WHETSTONE_DATA",
      matches = ".+",
      disabledReason = "needs the public data")
  void realSolutionsPassAgainstTheirOwnAnswersOnly() throws IOException {
    for (String benchmark : List.of("math500.jsonl", "gsm8k-test.jsonl")) {
      Source source =
          Source.of(
              Location.of(System.getenv("WHETSTONE_DATA") + "/benchmarks/" + benchmark),
              Settings.flags(Map.of()),
              Verifiers.names());
      List<Problem> problems =
          Lists.newArrayList(Iterables.transform(SourceReader.of(source).allRows(), Row::problem));
      assertThat(problems).hasSizeGreaterThanOrEqualTo(500);
      for (Problem problem : problems) {
        assertThat(MATH.verify(problem.answer(), problem.solution()).correct())
            .as(problem.solution())
            .isTrue();
        assertThat(MATH.verify("987654", problem.solution()).correct())
            .as(problem.solution())
            .isFalse();
      }
    }
  }
}
