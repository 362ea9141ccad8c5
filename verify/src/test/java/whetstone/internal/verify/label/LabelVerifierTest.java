package whetstone.internal.verify.label;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.verify.Verifiers;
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
        "It may be true | no_answer",
        "Answer: True, because Bob is red and red things are big. | correct",
        "Answer: True. The opposite claim is false, as shown. | correct",
        "{\"answer\": \"true\"} | correct",
        "Bob is big. Therefore, the statement “Bob is not small” is **true**. | correct",
        "Bob is red, so he is big.¶¶**True** | correct",
        "True. Bob is red, so he is big. | correct",
        "Answer: False</think>Final answer:¶¶True | correct",
        "<answer>true</answer> A common wrong answer is false. | correct",
        "The statement is false. | wrong",
        "The answer is true. No, the correct answer is false. | wrong",
        "Answer: True. Or false. | wrong",
        "Answer: True, False | wrong",
        "Answer: True/False | wrong",
        "Answer: True (but it could be false) | wrong",
        "Answer: True, if Bob is red | wrong",
        "Answer:¶- True¶- False | wrong",
        "Answer: True? | wrong",
        "Answer: True; it is false. | wrong",
        "Answer: True. I mean false. | wrong",
        "Answer: True¶¶Actually, it is false. | wrong",
        "<answer>The statement is true.</answer> | correct",
        "Answer: True ✅ | correct",
        "Answer: truest | wrong",
        "False¶True | no_answer",
        "False. True. | no_answer",
        "It is false, or¶true | no_answer",
        "True. On reflection it has to be false. | no_answer",
        "I cannot tell whether the statement is true. | no_answer",
        "The statement is true or false. | no_answer",
        "<think>Answer: true | no_answer"
      })
  void judgesAWord(String response, String status) {
    assertThat(LABEL.verify("true", response.replace('¶', '\n')).status()).isEqualTo(status);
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
        "A: False | no_answer",
        "The correct option is: B) | correct",
        "**Answer: Option B** | correct",
        "Answer: B. False | correct",
        "Answer: B - False | correct",
        "Answer: False (B) | correct",
        "Answer: [B] | correct",
        "Answer: B, not A. | correct",
        "Answer: **B) False**. A dog is not red. | correct",
        "\\boxed{\\textbf{(B)}\\ \\text{False}} | correct",
        "A fails, and so does C. Thus, option B is correct. | correct",
        "\\boxed{88 ml}, \\boxed{B} | correct",
        "Bob is not red.¶B) False | correct",
        "Answer: cannot be determined | wrong",
        "Answer: B. True | no_answer",
        "Answer: B, C | no_answer",
        "Answer: (B) and (C) | no_answer",
        "Answer: B) False C) Unknown | no_answer",
        "A) True¶B) False | no_answer",
        "Answer: A cat is not red | no_answer",
        "Option B is incorrect. | no_answer",
        "I doubt that the correct option is B | no_answer",
        "(b) First, take the distance. | no_answer",
        "B) False. Bob is not red. | correct",
        "Answer: B, C are both right | no_answer",
        "\\boxed{A or C} or \\boxed{B} | wrong",
        "Answer: B. Bob may be big. Option C fails on the second rule. | correct",
        "Answer: B. On the other hand it may well be C. | no_answer",
        "A. means that Bob is red.¶B. | no_answer",
        "Answer: D | no_answer"
      })
  void judgesAnOptionByLetterOrText(String response, String status) {
    assertThat(
            LABEL
                .verify(
                    "{\"choice\": \"B\", \"options\": [\"True\", \"False\", \"Unknown\"]}",
                    response.replace('¶', '\n'))
                .status())
        .isEqualTo(status);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "Unknown | Answer: It cannot be determined. | correct",
        "positive | Answer: Positive, since she loved it. | correct",
        "not entailed | Answer: Not entailed | correct",
        "St. Louis | Answer: St. Louis | correct",
        "__init__ | Answer: __init__ | correct",
        "+ | Answer: + | correct",
        "a | a | correct",
        "a | b | wrong",
        "a | a. b | no_answer",
        "entailed | Answer: not entailed | wrong",
        "positive | Answer: positive, negative, neutral, mixed | wrong",
        "positive | Answer: Positive. It may be negative too. | wrong",
        "yes | Answer: true | wrong",
        "yes | Yes, there is no doubt. | correct",
        "[0, 1] | Answer: (0, 1) | wrong",
        "no | No idea. | no_answer"
      })
  void judgesOtherWords(String answer, String response, String status) {
    assertThat(LABEL.verify(answer, response).status()).isEqualTo(status);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "Answer: Mr. Lee is first, or second. | true",
        "Answer: A) Mr. Lee is first, or second. That follows from rule 2. | true",
        "Answer: Mr. Lee is first | false",
        "Answer: A) Mr. Lee is first. | false"
      })
  void anOptionsOwnPunctuationIsNoHedge(String response, boolean correct) {
    String answer =
        "{\"choice\": \"A\", \"options\": [\"Mr. Lee is first, or second.\", \"Mr. Lee is first.\"]}";
    assertThat(LABEL.verify(answer, response).correct()).isEqualTo(correct);
  }

  @ParameterizedTest
  @ValueSource(strings = {"Answer: ", "(", "B, ", "\n", " ", "*", "the statement '", "\\text{"})
  void aRepeatingResponseGetsAVerdict(String piece) {
    String answer = "{\"choice\": \"A\", \"options\": [\"x\", \"y\"]}";
    assertThat(LABEL.verify(answer, piece.repeat(50_000)).correct()).isFalse();
    assertThat(LABEL.verify("true", "Answer: " + piece.repeat(100)).correct()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"Answer: B. Or maybe C.", "Answer: B\nor C"})
  void aHedgeAfterTheAnswersEndIsNotCorrect(String response) {
    String answer = "{\"choice\": \"B\", \"options\": [\"x\", \"y\", \"z\"]}";
    assertThat(LABEL.verify(answer, response).correct()).isFalse();
  }

  /** Otherwise some way of writing would earn more than a guess does. */
  @Test
  void noResponseIsRightForTwoAnswers() {
    String[] pieces =
        "A|B|(B)|C)|true|False|unknown|Answer: |the statement is |\\boxed{|}|. |, | or | |\n|**|because "
            .split("\\|");
    String choice = "{\"choice\": \"%s\", \"options\": [\"True\", \"False\", \"Unknown\"]}";
    Random random = new Random(3);
    int accepted = 0;
    for (int trial = 0; trial < 3000; trial++) {
      String response =
          random
              .ints(1 + trial % 7, 0, pieces.length)
              .mapToObj(at -> pieces[at])
              .collect(joining());
      for (Stream<String> answers :
          List.of(
              Stream.of("true", "false", "unknown"),
              Stream.of("A", "B", "C").map(choice::formatted))) {
        long right = answers.filter(answer -> LABEL.verify(answer, response).correct()).count();
        assertThat(right).as(response).isLessThan(2);
        accepted += right;
      }
    }
    assertThat(accepted).isGreaterThan(300);
  }

  @Test
  void aChoiceThatIsNoOptionIsUndecided() {
    assertThat(LABEL.verify("{\"choice\": \"C\", \"options\": [\"x\", \"y\"]}", "C").correct())
        .isNull();
  }
}
