package whetstone.internal.decontam;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class RewordingMatcherTest {
  private static final float[] NEAR = {0.8f, 0.6f};
  private static final float[] FAR = {0, 1};
  private static final BenchmarkIndex INDEX =
      new BenchmarkIndex(
          IndexFiles.of(
              List.of(
                  new BenchmarkItem(
                      "quiz", 1, "Ann has 12 pears and eats three. How many are left?", "9"),
                  new BenchmarkItem("quiz", 2, "Is Max red?", "yes")),
              List.of(new float[] {1, 0}, new float[] {0, 1})),
          0.8);

  @Test
  void aNeighbourCountsOnlyWithTheSameNumbersAndAnswer() throws IOException {
    RewordingMatcher rewordings = new RewordingMatcher(INDEX, 0.7, false);
    String reworded = "Of a dozen pears Ann ate 3. What remains?";
    assertThat(rewordings.candidates(reworded, "9.0", NEAR))
        .containsExactly(
            new RewordingMatcher.RewordingCandidate(
                new LeakMatch(LeakMatch.Reason.REWORDED, 0, 0.8, reworded), true));
    assertThat(rewordings.candidates(reworded, "9", FAR)).isEmpty();
    assertThat(rewordings.isWorthEmbedding(reworded, "15")).isFalse();
    assertThat(rewordings.isWorthEmbedding("Of 14 pears Ann ate 5. What remains?", "9")).isFalse();
  }

  @Test
  void anEqualLabelIsLeftToAJudge() throws IOException {
    assertThat(
            new RewordingMatcher(INDEX, 0.7, false).isWorthEmbedding("Is Max's colour red?", "yes"))
        .isFalse();
    assertThat(
            new RewordingMatcher(INDEX, 0.7, true).candidates("Is Max's colour red?", "yes", FAR))
        .map(RewordingMatcher.RewordingCandidate::confirmed)
        .containsExactly(false);
  }
}
