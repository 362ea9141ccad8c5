package whetstone.internal.verify;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import whetstone.verify.Verifier;

class LabelVerifierTest {
  private static final Verifier LABEL = Verifiers.named("label");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "True | correct",
        "So... Answer: **TRUE**. | correct",
        "\\boxed{\\text{true}} | correct",
        "False | wrong",
        "Answer: true or false | wrong",
        "Answer: not true | wrong",
        "It may be true | no_answer"
      })
  void judgesAWord(String response, String status) {
    assertThat(LABEL.verify("true", response).status()).isEqualTo(status);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "B | correct",
        "The answer is (b). | correct",
        "Answer: B) False | correct",
        "Answer: false | correct",
        "Answer: A | wrong",
        "\\boxed{A} or \\boxed{B} | wrong",
        "Answer: B) True | no_answer",
        "Answer: B or C | no_answer",
        "A: False | no_answer"
      })
  void judgesAnOptionByLetterOrText(String response, String status) {
    assertThat(
            LABEL
                .verify(
                    "{\"choice\": \"B\", \"options\": [\"True\", \"False\", \"Unknown\"]}",
                    response)
                .status())
        .isEqualTo(status);
  }

  @Test
  void aChoiceThatIsNoOptionIsUndecided() {
    assertThat(LABEL.verify("{\"choice\": \"C\", \"options\": [\"x\", \"y\"]}", "C").correct())
        .isNull();
  }
}
