package whetstone.internal.decontam;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BenchmarkIndexTest {
  private static final String INSTRUCTION =
      "Read the following problem with care, think about it step by step, and then write your final answer on the very last line. ";
  private static final String TRAIN =
      "A train leaves the station at noon and covers $\\frac{3}{4}$ of a 120 mile route in two hours. How far is left?";
  private static final BenchmarkIndex INDEX =
      new BenchmarkIndex(
          IndexFiles.of(
              List.of(
                  new Item("quiz", 1, INSTRUCTION + "Name the largest prime below thirty."),
                  new Item("quiz", 2, INSTRUCTION + "Count the diagonals of a hexagon."),
                  new Item("quiz", 3, INSTRUCTION + "Give the cube root of 343."),
                  new Item("exam", 4, TRAIN),
                  new Item("exam", 5, "What is 17 squared?"),
                  new Item("exam", 6, "12+5"),
                  new Item("exam", 7, "Simplify"),
                  new Item("exam", 8, "芳芳买了一本书有99页，看了90页，她还剩多少页？"))));

  private static Optional<Long> item(String problem) {
    return INDEX.match(problem, 0.8).map(Leak::item);
  }

  @Test
  void findsAnItemRewrappedAndRespelled() {
    assertThat(
            item(
                TRAIN
                    .replace("\\frac", "\\dfrac")
                    .replace(" ", "\n")
                    .replace("A\ntrain", "**A TRAIN**")))
        .contains(4L);
    assertThat(item("题目：芳芳买了一本书有 99 页,看了 90 页,她还剩多少页?")).contains(8L);
  }

  @Test
  void fillerHidesNothingAndStaysOutOfTheEvidence() {
    String filler =
        IntStream.range(0, 150)
            .mapToObj(word -> "filler" + word)
            .collect(Collectors.joining(" ", " ", " "));
    assertThat(INDEX.match(filler + TRAIN + filler, 0.8))
        .contains(new Leak("exam", 4, 1, TRAIN.replace("?", ""), TRAIN));
  }

  @Test
  void aSharedInstructionIsNoLeak() {
    assertThat(item(INSTRUCTION + "Name the capital of France.")).isEmpty();
    assertThat(item(INSTRUCTION + "Count the diagonals of a hexagon.")).contains(2L);
  }

  @Test
  void shortItemsMatchWhole() {
    assertThat(item("Tell me what is 17 squared please")).contains(5L);
    assertThat(item("Work out 12 + 5 now")).contains(6L);
    assertThat(item("What is 18 squared?")).isEmpty();
  }

  @Test
  void aShortItemIsNotFoundWithinALongerFormulaOrByOneWord() {
    assertThat(
            Stream.of("12+5*3", "1-12+5", "112+5", "12+5.5", "Simplify the fraction.")
                .map(BenchmarkIndexTest::item))
        .containsOnly(Optional.empty());
  }
}
