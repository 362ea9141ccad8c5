package whetstone.internal.sampling.online;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.common.primitives.Doubles;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.core.Settings;
import whetstone.internal.sampling.stats.Posterior;

class SamplerTest {
  private static final int[] ONE_OF_EACH = {0, 1, 2};

  private static Sampler sampler(double floor) {
    return Sampler.Options.of(
            Settings.parse("sampler { every = 1, floor = %s }".formatted(floor)), "sampler")
        .start(Samplers.pool(List.of("a", "b", "c"), tenths(0, 0, 0)), 8, 1);
  }

  private static List<Posterior> tenths(int... passes) {
    return Arrays.stream(passes).mapToObj(count -> new Posterior(count, 10)).toList();
  }

  @Test
  void weightsFollowSmoothedRewardsAndDrawsFollowWeights() {
    Sampler sampler = sampler(0);
    assertThat(sampler.weights().values()).containsOnly(1.0 / 3);
    sampler.observe(Samplers.groups(ONE_OF_EACH, tenths(8, 4, 2)));
    sampler.observe(Samplers.groups(ONE_OF_EACH, tenths(10, 6, 2)));
    double[] weights = {0.0662, 0.2511, 0.6827};
    assertThat(Doubles.toArray(sampler.weights().values())).containsExactly(weights, within(1e-4));
    double[] shares = new double[3];
    for (int batch = 0; batch < 2000; batch++) {
      Arrays.stream(sampler.draw(5)).forEach(problem -> shares[problem] += 1e-4);
    }
    assertThat(shares).containsExactly(weights, within(0.01));
  }

  @Test
  void anAbsentOrUnjudgedDomainKeepsItsRewardAndTheFloorHolds() {
    Sampler sampler = sampler(0.6);
    sampler.observe(Samplers.groups(ONE_OF_EACH, tenths(10, 0, 0)));
    Map<String, Double> before = sampler.weights();
    sampler.observe(
        Samplers.groups(new int[] {1, 2}, List.of(new Posterior(0, 8), new Posterior(0, 0))));
    assertThat(sampler.weights()).isEqualTo(before);
    assertThat(before.get("a")).isBetween(0.2, 0.21);
  }

  @ParameterizedTest
  @ValueSource(strings = {"method = posterior", "every = 1"})
  void aHintedGroupTeachesNoMoreThanOneWithNoVerdict(String keys) {
    Sampler.Options options = Sampler.Options.of(Settings.parse("sampler." + keys), "sampler");
    Sampler.Pool pool = Samplers.pool(List.of("a", "b", "c"), tenths(1, 2, 3));
    Sampler hinted = options.start(pool, 8, 1);
    Sampler unjudged = options.start(pool, 8, 1);
    hinted.observe(List.of(new Sampler.GroupOutcome(0, new Posterior(8, 8), 16, true)));
    unjudged.observe(List.of(new Sampler.GroupOutcome(0, Posterior.NONE, 16, false)));
    assertThat(hinted.state()).isEqualTo(unjudged.state());
  }

  @Test
  void uniformVisitsEachProblemOnceARound() {
    Sampler sampler = new UniformSampler(IntStream.range(0, 20).boxed().toList(), 1);
    int[] first = sampler.draw(20);
    assertThat(first).doesNotHaveDuplicates();
    assertThat(sampler.draw(20)).containsExactlyInAnyOrder(first).isNotEqualTo(first);
  }
}
