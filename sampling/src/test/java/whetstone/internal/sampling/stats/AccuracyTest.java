package whetstone.internal.sampling.stats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Collections;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AccuracyTest {
  @Test
  void passAtKIsUnbiased() {
    assertThat(new Posterior(3, 10).passAt(4)).isCloseTo(0.8333, within(1e-4));
    assertThat(new Posterior(3, 10).passAt(1)).isCloseTo(0.3, within(1e-12));
    assertThat(new Posterior(3, 10).passAt(8)).isEqualTo(1);
    assertThat(new Posterior(0, 10).passAt(10)).isZero();
    assertThat(new Posterior(1, 2000).passAt(1000)).isCloseTo(0.5, within(1e-9));
  }

  @Test
  void nothingSolvedStillLeavesRoom() {
    Accuracy none =
        Collections.nCopies(30, Accuracy.of(0, 8)).stream().reduce(Accuracy.NONE, Accuracy::plus);
    assertThat(none.low()).isCloseTo(0, within(1e-12));
    assertThat(none.high()).as("Wilson's, for 0 of 30").isCloseTo(0.1135, within(1e-4));
    assertThat(Accuracy.NONE.high()).isNaN();
  }

  /** A problem's rate is u to this power, for a uniform u. */
  @ParameterizedTest
  @CsvSource({"30, 1, 1", "30, 8, 1", "30, 8, 9", "200, 4, 19", "100, 16, 0.1"})
  void theIntervalHoldsTheTruthNineteenTimesInTwenty(int problems, int rollouts, double power) {
    Random random = new Random(5);
    double truth = 1 / (power + 1);
    int held = 0;
    for (int trial = 0; trial < 1000; trial++) {
      Accuracy sample = Accuracy.NONE;
      for (int problem = 0; problem < problems; problem++) {
        double rate = Math.pow(random.nextDouble(), power);
        double passes = random.doubles(rollouts).filter(draw -> draw < rate).count();
        sample = sample.plus(Accuracy.of(passes / rollouts, rollouts));
      }
      held += sample.low() <= truth && truth <= sample.high() ? 1 : 0;
    }
    assertThat(held).isBetween(925, 980);
  }
}
