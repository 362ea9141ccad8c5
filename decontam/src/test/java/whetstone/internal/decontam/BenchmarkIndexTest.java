package whetstone.internal.decontam;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BenchmarkIndexTest {
  private static final String INSTRUCTION =
      "Read the following problem with care, think about it step by step, and then write your final answer on the very last line. ";
  private static final String TRAIN =
      "A train leaves the station at noon and covers $\\frac{3}{4}$ of a 120 mile route in two hours. How far is left?";
  private static final String DIAGRAM =
      IntStream.range(0, 40)
          .mapToObj(point -> "dot((" + point + ",0));")
          .collect(Collectors.joining(" ", " [asy] ", " [/asy]"));
  private static final String RULES =
      "The cat is red and the dog is blue. All red things are kind and all kind things are quiet. Blue things never chase the cat.\n\nIs this true? ";
  private static final List<BenchmarkItem> ITEMS =
      List.of(
          new BenchmarkItem("quiz", 1, INSTRUCTION + "Name the largest prime below thirty.", "29"),
          new BenchmarkItem("quiz", 2, INSTRUCTION + "Count the diagonals of a hexagon.", "9"),
          new BenchmarkItem("quiz", 3, INSTRUCTION + "Give the cube root of 343.", "7"),
          new BenchmarkItem("exam", 4, TRAIN, "30"),
          new BenchmarkItem("exam", 5, "What is 17 squared?", "289"),
          new BenchmarkItem("exam", 6, "12+5", "17"),
          new BenchmarkItem("exam", 7, "Simplify", ""),
          new BenchmarkItem("exam", 8, "芳芳买了一本书有99页，看了90页，她还剩多少页？", "9"),
          new BenchmarkItem(
              "exam", 9, "What is the area of the shaded region, in square units?" + DIAGRAM, "6"),
          new BenchmarkItem("exam", 10, RULES + "The cat is quiet.\nA) True\nB) False", "True"),
          new BenchmarkItem("exam", 11, "b>d a>b max", "a"),
          new BenchmarkItem(
              "exam",
              12,
              "def add(a, b):\n    \"\"\"Return a + b.\n    >>> add(2, 3)\n    5\n    \"\"\"",
              ""),
          new BenchmarkItem("exam", 13, "Compute $\\frac{7}{8} + 19 - 4$.", "15.875"));
  private static final BenchmarkIndex INDEX =
      new BenchmarkIndex(IndexFiles.of(ITEMS, List.of()), 0.8);

  private static String found(String problem, String answer) throws IOException {
    return INDEX.matcher().match(problem, answer).stream()
        .map(match -> match.reason() + " " + INDEX.item(match.number()).position())
        .collect(Collectors.joining(", "));
  }

  @Test
  void findsAnItemRewrappedAndRespelledWhateverItsAnswer() throws IOException {
    assertThat(
            found(
                TRAIN
                    .replace("\\frac", "\\dfrac")
                    .replace(" ", "\n")
                    .replace("A\ntrain", "**A TRAIN**"),
                "1"))
        .isEqualTo("leak 4");
    assertThat(found("> " + TRAIN.replace("$\\frac{3}{4}$", "¾").replace(" ", "\n> "), "1"))
        .isEqualTo("leak 4");
    assertThat(found("题目：芳芳买了一本书有 99 页,看了 90 页,她还剩多少页?", "1")).isEqualTo("leak 8");
    assertThat(
            found(
                "```python\ndef add(a,b):\n\t\"\"\"Return a+b.\n\t>>> add(2,3)\n\t5\"\"\"\n```",
                ""))
        .isEqualTo("leak 12");
  }

  @Test
  void fillerHidesNothingAndStaysOutOfTheEvidence() throws IOException {
    String filler =
        IntStream.range(0, 150)
            .mapToObj(word -> "filler" + word)
            .collect(Collectors.joining(" ", " ", " "));
    assertThat(INDEX.matcher().match("route in two hours. How" + filler + TRAIN + filler, "1"))
        .containsExactly(new LeakMatch(LeakMatch.Reason.LEAK, 3, 1, TRAIN.replace("?", "")));
  }

  @Test
  void aSharedInstructionNeitherFlagsNorHides() throws IOException {
    assertThat(found(INSTRUCTION + "Name the capital of France.", "Paris")).isEmpty();
    assertThat(found(INSTRUCTION + "Count the diagonals of a hexagon.", "1")).isEqualTo("leak 2");
    assertThat(found("Count the diagonals of a hexagon.", "9")).isEqualTo("leak 2");
  }

  @Test
  void shortItemsMatchWhole() throws IOException {
    assertThat(found("Tell me what is 17 squared please", "1")).isEqualTo("leak 5");
    assertThat(found("Work out 12 + 5 now", "1")).isEqualTo("leak 6");
    assertThat(found("A quiz.\n**b>d a>b max**\nBe brief.", "a")).isEqualTo("leak 11");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "12+5*3",
        "1-12+5",
        "112+5",
        "12+5.5",
        "Simplify the fraction.",
        "What is 18 squared?",
        "c>a b>d a>b max",
        "b*d a*b max",
        "Compute $\\frac{7}{8} + 19 - 5$.",
        "Compute $\\frac{7}{8} + 19 - 4 \\times 2$."
      })
  void aShortItemWithinOrUnlikeAFormulaIsAnotherProblem(String problem) throws IOException {
    assertThat(found(problem, "c")).isEmpty();
  }

  @Test
  void otherNumbersOrAnotherQuestionMakeASibling() throws IOException {
    assertThat(found(TRAIN.replace("120", "80").replace("3", "1").replace("two", "five"), "60"))
        .isEqualTo("sibling 4");
    assertThat(found(TRAIN.replace("120", "121"), "30")).isEqualTo("sibling 4");
    assertThat(found(TRAIN.replace("left", "done"), "90")).isEqualTo("sibling 4");
    assertThat(found(RULES + "The cat is kind.\nA) True\nB) False", "True"))
        .isEqualTo("sibling 10");
    assertThat(found(RULES + "The cat is quiet.", "True")).isEqualTo("leak 10");
  }

  @Test
  void anEqualAnswerConfirmsALightEdit() throws IOException {
    String edited = TRAIN.replace("at noon", "at midday");
    assertThat(found(edited, "30.0")).isEqualTo("leak 4");
    assertThat(found(edited, "31")).isEmpty();
  }

  @Test
  void aDiagramNeitherFlagsNorHides() throws IOException {
    assertThat(found("How many dots are there?" + DIAGRAM, "40")).isEmpty();
    assertThat(found("What is the area of the shaded region, in square units?", "1"))
        .isEqualTo("leak 9");
    assertThat(
            found(
                "What is the area of the shaded region, in square units? [asy] fill(unitcircle); [/asy]",
                "\\pi"))
        .isEmpty();
  }

  /** Common n-grams are not looked up, which must never cost a leak. */
  @Test
  void everyItemOfARepetitiveBenchmarkIsFound() throws IOException {
    Random random = new Random(1);
    List<String> phrases =
        List.of("the red cat sat down", "a dog ran far off", "no bird sang", "it rained", "then");
    List<BenchmarkItem> items = new ArrayList<>();
    for (int number = 0; number < 500; number++) {
      String text =
          random
              .ints(4 + random.nextInt(4), 0, phrases.size())
              .mapToObj(phrases::get)
              .collect(Collectors.joining(" "));
      items.add(new BenchmarkItem("verse", number, text, ""));
    }
    BenchmarkIndex.Matcher matcher =
        new BenchmarkIndex(IndexFiles.of(items, List.of()), 1).matcher();
    for (BenchmarkItem item : items) {
      assertThat(matcher.match("So. " + item.text(), ""))
          .as(item.text())
          .anyMatch(match -> match.number() == item.position());
    }
  }
}
