package whetstone.internal.sampling.stats;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import whetstone.internal.sampling.select.BandSelector;

class BandTest {
  @ParameterizedTest
  @CsvSource({
    "0.05, 0.95, 4, 5, nothing:",
    "0.1, 0.9, 1, 2, nothing:",
    "0.01, 0.6, 8, 23, nothing as too hard",
    "0.4, 0.99, 8, 23, nothing as too easy"
  })
  void saysHowManyRolloutsItNeeds(double low, double high, int rollouts, int needed, String what) {
    Band band = new Band(low, high);
    assertThat(band.warning(rollouts).orElseThrow())
        .contains(what, "at least " + needed + " rollouts");
    assertThat(band.warning(needed - 1)).isPresent();
    assertThat(band.warning(needed)).isEmpty();
    BandSelector selector = new BandSelector(band, false);
    assertThat(selector.score(new Posterior(0, needed)).rejection()).isEqualTo("too_hard");
    assertThat(selector.score(new Posterior(needed, needed)).rejection()).isEqualTo("too_easy");
  }

  @Test
  void anEndThatTheBandIncludesNeedNotBeDropped() {
    assertThat(new Band(0, 0.8).warning(4)).isEmpty();
    assertThat(new Band(0, 1).warning(1)).isEmpty();
  }
}
