package whetstone.internal.training;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import whetstone.internal.curation.Origin;
import whetstone.internal.curation.Problem;
import whetstone.internal.model.Rollout;

class GroupTest {
  private static Group group(String answer, String... responses) {
    Problem problem =
        new Problem(
            "", new Origin(0, 1), "", "", List.of(), null, "math", answer, null, "{}", null, null);
    return Group.score(
        problem,
        Stream.of(responses)
            .map(
                text ->
                    new Rollout(
                        new int[] {1}, new int[] {2}, text.replace("…", ""), text.endsWith("…")))
            .toList());
  }

  @Test
  void advantagesUseTheSampleDeviation() {
    assertThat(group("1", "1", "2", "3", "x").advantages())
        .containsExactly(new double[] {1.5, -0.5, -0.5, -0.5}, within(1e-5));
  }

  @Test
  void oneRolloutOrEqualRewardsGiveNoSignalAndNoNaN() {
    for (Group group : List.of(group("1", "1"), group("1", "2", "3"))) {
      assertThat(group.advantages()).containsOnly(0);
      assertThat(group.hasSignal()).isFalse();
    }
  }

  @Test
  void aTruncatedRolloutFailsAndAnUndecidedOneIsLeftOut() {
    assertThat(group("1", "1", "1…").rewards()).containsExactly(1.0, 0.0);
    assertThat(group("", "1", "2").rewards()).isEmpty();
  }
}
