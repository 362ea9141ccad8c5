package whetstone.internal.sampling.select;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import whetstone.internal.core.Estimate;
import whetstone.internal.core.Origin;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Settings;
import whetstone.internal.sampling.stats.Band;
import whetstone.internal.sampling.stats.Posterior;
import whetstone.internal.sampling.stats.RewardHistory;

class SelectorTest {
  private static final Problem PROBLEM =
      new Problem(
          "", new Origin(0, 1), "", "", List.of(), null, "math", "1", null, "{}", null, null);

  private static Selector selection(String method, Map<String, Object> options) {
    return Settings.flags(options).bind(Selector.METHODS.records().get(method));
  }

  private static Selector.Score score(Selector selection, int passes, int rollouts, int truncated) {
    return selection.score(
        new Selector.Candidate(
            PROBLEM.withEstimate(new Posterior(passes, rollouts).estimate("p", truncated, 0)),
            List.of()),
        new double[0]);
  }

  private static List<Selector.Score> lim(List<List<Double>> histories) {
    Selector lim = selection("lim", Map.of());
    List<Selector.Candidate> candidates =
        histories.stream().map(rewards -> new Selector.Candidate(PROBLEM, rewards)).toList();
    double[] sums =
        IntStream.rangeClosed(0, histories.get(0).size())
            .mapToDouble(
                index ->
                    candidates.stream()
                        .mapToDouble(candidate -> lim.statistics(candidate)[index])
                        .sum())
            .toArray();
    return candidates.stream().map(candidate -> lim.score(candidate, sums)).toList();
  }

  @Test
  void limScoresByDistanceFromTheMeanCurve() {
    List<Selector.Score> scores =
        lim(
            List.of(
                List.of(0.25, 0.5, 0.75),
                List.of(1.0, 1.0, 1.0),
                List.of(0.0, 0.0, 0.0),
                List.of(0.0, 0.25, 0.75)));
    assertThat(scores.stream().mapToDouble(Selector.Score::value).toArray())
        .containsExactly(new double[] {0.9748, 0, 0.2689, 0.8403}, within(1e-4));
    assertThat(scores)
        .map(Selector.Score::rejection)
        .containsExactly(null, "low_score", "low_score", null);
  }

  @Test
  void limSaysSoWhenEverythingWasAlwaysSolved() {
    assertThatThrownBy(() -> lim(List.of(List.of(1.0, 1.0)))).hasMessageContaining("always solved");
  }

  @Test
  void aMissingEpochTakesTheNextButALongerGapStays() {
    List<RewardHistory.Entry> entries =
        List.of(
            new RewardHistory.Entry("a", 1, 0),
            new RewardHistory.Entry("a", 4, 1),
            new RewardHistory.Entry("a", 4, 0));
    assertThat(RewardHistory.rewards(entries, List.of(1L, 2L, 4L))).containsExactly(0.0, 0.5, 0.5);
    assertThat(RewardHistory.rewards(entries, List.of(1L, 2L, 3L, 4L))).isEmpty();
    assertThat(RewardHistory.epochs(Map.of(1L, 100L, 2L, 100L, 3L, 40L))).containsExactly(1L, 2L);
  }

  @Test
  void aBandCutsByPosteriorMass() {
    Selector band = selection("band", Map.of("band", "0.1..0.9"));
    assertThat(IntStream.of(0, 1, 7, 8).mapToObj(passes -> score(band, passes, 8, 0).rejection()))
        .containsExactly("too_hard", null, null, "too_easy");
    assertThat(score(band, 0, 0, 0).rejection()).isEqualTo("unmeasured");
    assertThat(score(band, 3, 8, 5).rejection()).isEqualTo("mostly_truncated");
  }

  @Test
  void hardFocusPrefersTheHardestThatCanBeSolved() {
    Selector hard = selection("hard-focus", Map.of());
    assertThat(score(hard, 1, 16, 0).value()).isGreaterThan(score(hard, 1, 8, 0).value());
    assertThat(score(hard, 0, 16, 0).rejection()).isEqualTo("never_solved");
    assertThat(score(selection("hard-focus", Map.of("keep-unsolved", true)), 0, 16, 0).rejection())
        .isNull();
  }

  @Test
  void theIntervalIsJeffreysAndUnknownIsNull() {
    Estimate estimate = new Posterior(5, 10).estimate("p", 0, 0);
    assertThat(new double[] {estimate.passLow(), estimate.passRate(), estimate.passHigh()})
        .containsExactly(new double[] {0.2235, 0.5, 0.7765}, within(1e-4));
    assertThat(new Posterior(0, 0).estimate("p", 0, 8).passRate()).isNull();
  }

  @Test
  void aBandSettlesOnlyWhatIsSure() {
    Band band = new Band(0.1, 0.9);
    assertThat(
            Stream.of(new Posterior(2, 4), new Posterior(0, 4), new Posterior(0, 16))
                .map(band::settles))
        .containsExactly(true, false, true);
  }
}
