package whetstone.internal.curation.text;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import whetstone.internal.core.ChatMessage;
import whetstone.internal.core.Origin;
import whetstone.internal.core.Problem;

class DuplicateSignatureTest {
  private static final String STORY =
      "A baker wakes early every morning and prepares 24 loaves for the market in the old town square, where her regular customers wait in line before the church bell rings. "
          + "On Saturday she sells 9 loaves to the school and gives 3 loaves to her neighbour, who repaired the oven during the long winter. ";
  private static final String QUESTION = "How many loaves are left?";

  private static DuplicateSignature signature(String text, String answer) {
    return signature(answer, ChatMessage.user(text));
  }

  private static DuplicateSignature signature(String answer, ChatMessage... prompt) {
    return DuplicateSignature.of(
        new Problem(
            "",
            new Origin(0, 1),
            "",
            "",
            List.of(prompt),
            null,
            "math",
            answer,
            null,
            "{}",
            null,
            null));
  }

  private static double similarity(String text, String answer) {
    return signature(STORY + QUESTION, "12").similarity(signature(text, answer));
  }

  @Test
  void aChangedWordOrAnAddedSentenceIsANearCopy() {
    for (String copy :
        List.of(
            STORY.replace("prepares", "bakes") + QUESTION,
            STORY + QUESTION + " Show your work.",
            "Solve this. " + STORY + QUESTION)) {
      assertThat(similarity(copy, "12.0")).as(copy).isBetween(0.8, 0.99);
      assertThat(signature(copy, "12.0").buckets())
          .containsAnyOf(signature(STORY + QUESTION, "12").buckets());
    }
  }

  @Test
  void anotherNumberNegationQuestionOrAnswerIsAnotherProblem() {
    assertThat(similarity(STORY.replace("24", "25") + QUESTION, "12")).isZero();
    assertThat(similarity(STORY.replace("wait", "don't wait") + QUESTION, "12")).isZero();
    assertThat(similarity(STORY + "How many loaves are gone?", "12")).isZero();
    assertThat(similarity(STORY + QUESTION, "13")).isZero();
  }

  @Test
  void aContextInTheSystemMessageCounts() {
    List<Long> keys =
        Stream.of("Max is red.", "Max is blue.")
            .map(
                rule ->
                    signature(
                            "yes", new ChatMessage("system", rule), ChatMessage.user("Is he red?"))
                        .promptKey(0))
            .toList();
    assertThat(keys).doesNotHaveDuplicates();
  }

  @Test
  void aLongPreambleDoesNotMakeOtherFactsACopy() {
    String preamble =
        IntStream.range(0, 100)
            .mapToObj(word -> "w" + (char) ('a' + word / 26) + (char) ('a' + word % 26))
            .collect(Collectors.joining(" ", "", ".\n"));
    String facts = "Ann is tall. Bob is shy. Cat is old. Dan is sad. Eve is big. Fay is wet. ";
    String oneOther = facts.replace("shy", "sly");
    String twoOthers = oneOther.replace("big", "fit");
    for (String answer : List.of("yes", "Ann", "2")) {
      assertThat(
              signature(preamble + facts + "Who won?", answer)
                  .similarity(signature(preamble + oneOther + "Who won?", answer)))
          .isZero();
    }
    String asked = "What do 3 of them pay?";
    assertThat(
            signature(preamble + facts + asked, "12")
                .similarity(signature(preamble + twoOthers + asked, "12")))
        .isLessThan(0.8);
    assertThat(
            signature(facts + asked + preamble, "12")
                .similarity(signature(twoOthers + asked + preamble, "12")))
        .isLessThan(0.8);
    assertThat(
            signature(preamble + facts + "Who won?", "Ann")
                .similarity(signature("Try this. " + preamble + facts + "Who won?", "Ann")))
        .isGreaterThan(0.9);
  }

  @Test
  void otherOptionsAreAnotherProblem() {
    String asked = STORY + "\n\nWho got bread?\nA) the school\nB) the ";
    assertThat(signature(asked + "mayor", "A").similarity(signature(asked + "priest", "A")))
        .isZero();
  }

  @Test
  void aQuestionCountsWhereverItStands() {
    String after = " Think step by step, and give only the number.";
    assertThat(
            signature(STORY + "Find the sum." + after, "4")
                .similarity(signature(STORY + "Find the product." + after, "4")))
        .isZero();
    assertThat(
            signature("Who is first? " + STORY, "4")
                .similarity(signature("Who is last? " + STORY, "4")))
        .isZero();
    DuplicateSignature sour =
        new DuplicateSignature(STORY + "Max is sour. True or false?", "label", 0);
    assertThat(
            sour.similarity(
                new DuplicateSignature(STORY + "Max is red. True or false?", "label", 0)))
        .isZero();
  }

  @Test
  void aStatementToJudgeIsNotFoundAmongTheFacts() {
    String asked = STORY + "Ann is big. Bob is red.\n\nIs this true? %s\nA) True\nB) False";
    assertThat(
            new DuplicateSignature(asked.formatted("Ann is big."), "label", 0)
                .similarity(new DuplicateSignature(asked.formatted("Bob is red."), "label", 0)))
        .isZero();
  }

  @Test
  void aNegationThatMovesMakesAnotherProblem() {
    assertThat(
            signature("Ann is not red. Bob is blue. " + STORY + QUESTION, "4")
                .similarity(signature("Ann is red. Bob is not blue. " + STORY + QUESTION, "4")))
        .isZero();
  }

  @Test
  void answersAgreeByValueButNotByLooks() {
    assertThat(
            Stream.of("0.5", "1/2", "\\dfrac{2}{4}", "$.50$", "x = 1/2")
                .map(AnswerKey::of)
                .distinct())
        .hasSize(1);
    assertThat(Stream.of("0.5", "-1/2", "1/3", "0.3333333333333333", "7", "007").map(AnswerKey::of))
        .doesNotHaveDuplicates();
  }
}
