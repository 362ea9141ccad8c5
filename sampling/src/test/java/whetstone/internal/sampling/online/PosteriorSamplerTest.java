package whetstone.internal.sampling.online;

import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.apache.commons.math3.distribution.BetaDistribution;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import whetstone.internal.core.Json;
import whetstone.internal.core.Settings;
import whetstone.internal.sampling.stats.Posterior;

class PosteriorSamplerTest {
  private static final Posterior UNMEASURED = new Posterior(0, 0);

  private static Sampler sampler(List<String> domains, List<Posterior> known) {
    return Sampler.Options.of(Settings.parse("sampler.method = posterior"), "sampler")
        .start(Samplers.pool(domains, known), 8, 1);
  }

  private static Sampler unmeasured(int problems) {
    return sampler(nCopies(problems, "a"), nCopies(problems, UNMEASURED));
  }

  private static Posterior group(double rate, Random random) {
    return new Posterior((int) random.doubles(8).filter(draw -> draw < rate).count(), 8);
  }

  /** Trains on a policy with these pass rates, and returns the problems drawn. */
  private static int[] train(Sampler sampler, int steps, IntToDoubleFunction rates) {
    Random random = new Random(steps);
    IntStream.Builder all = IntStream.builder();
    for (int step = 0; step < steps; step++) {
      int[] drawn = sampler.draw(16);
      sampler.observe(
          Samplers.groups(
              drawn,
              Arrays.stream(drawn)
                  .mapToObj(each -> group(rates.applyAsDouble(each), random))
                  .toList()));
      Arrays.stream(drawn).forEach(all);
    }
    return all.build().toArray();
  }

  private static double shareUnder(int limit, int[] drawn) {
    return (double) Arrays.stream(drawn).filter(problem -> problem < limit).count() / drawn.length;
  }

  @ParameterizedTest
  @CsvSource({"1, 1, 0.7778", "0.5, 16.5, 0.1814", "4.5, 4.5, 0.9547"})
  void chanceOfAMixedGroup(double a, double b, double chance) {
    assertThat(new DecayingPosteriors.Beta(a, b).mixed(8)).isCloseTo(chance, within(1e-4));
  }

  @Test
  void drawsInProportionToTheChanceToThePowerOfSharpness() {
    List<Posterior> known = List.of(new Posterior(4, 8), new Posterior(1, 8), new Posterior(0, 2));
    DecayingPosteriors posteriors = new DecayingPosteriors(nCopies(3, "a"), known, 200);
    double[] weights =
        IntStream.range(0, 3)
            .mapToDouble(each -> Math.pow(posteriors.of(each).mixed(8), 4))
            .toArray();
    Sampler sampler = sampler(nCopies(3, "a"), known);
    double[] drawn = new double[3];
    for (int draw = 0; draw < 10_000; draw++) {
      drawn[sampler.draw(1)[0]] += Arrays.stream(weights).sum() / 10_000;
    }
    assertThat(drawn).containsExactly(weights, within(0.02));
  }

  @Test
  void startsFromTheEstimates() {
    List<Posterior> known =
        IntStream.range(0, 1000)
            .mapToObj(problem -> new Posterior(problem < 200 ? 4 : problem % 2 * 8, 8))
            .toList();
    assertThat(shareUnder(200, sampler(nCopies(1000, "a"), known).draw(50))).isGreaterThan(0.9);
  }

  @Test
  void findsTheMixedProblemsUnmeasuredAndFollowsThemAsThePolicyMoves() {
    Sampler sampler = unmeasured(1000);
    IntToDoubleFunction early = problem -> problem >= 800 ? 0.5 : problem < 200 ? 0 : 1;
    train(sampler, 150, early);
    assertThat(shareUnder(800, train(sampler, 20, early))).isLessThan(0.15);
    IntToDoubleFunction late = problem -> problem < 200 ? 0.5 : 1;
    train(sampler, 150, late);
    assertThat(shareUnder(200, train(sampler, 20, late))).isGreaterThan(0.75);
  }

  @Test
  void prefersTheUnseenProblemsOfADomainThatGivesSignalAmongAMillion() {
    int half = 500_000;
    List<String> domains =
        IntStream.range(0, 2 * half).mapToObj(problem -> problem < half ? "open" : "done").toList();
    Sampler sampler = sampler(domains, nCopies(2 * half, UNMEASURED));
    assertThat(shareUnder(half, train(sampler, 40, problem -> problem < half ? 0.5 : 1)))
        .isGreaterThan(0.9);
    assertThat(sampler.state().toString().length()).isLessThan(40 * 16 * 40);
  }

  @Test
  void thePriorIsFittedToTheDomain() {
    BetaDistribution truth = new BetaDistribution(0.3, 0.9);
    truth.reseedRandomGenerator(1);
    Random random = new Random(1);
    List<Posterior> known =
        IntStream.range(0, 20_000)
            .mapToObj(problem -> problem == 0 ? UNMEASURED : group(truth.sample(), random))
            .toList();
    DecayingPosteriors.Beta prior =
        new DecayingPosteriors(nCopies(known.size(), "a"), known, 200).of(0);
    assertThat(prior.a()).isCloseTo(0.3, within(0.02));
    assertThat(prior.b()).isCloseTo(0.9, within(0.06));
  }

  @Test
  void countsHalveEveryHalfLifeUntilOnlyThePriorIsLeft() {
    DecayingPosteriors posteriors =
        new DecayingPosteriors(nCopies(2, "a"), List.of(new Posterior(0, 16), UNMEASURED), 10);
    IntStream.range(0, 10).forEach(step -> posteriors.nextStep());
    assertThat(posteriors.of(0).b() - posteriors.of(1).b()).isCloseTo(8, within(1e-9));
    IntStream.range(0, 20_000).forEach(step -> posteriors.nextStep());
    assertThat(posteriors.of(0)).isEqualTo(new DecayingPosteriors.Beta(0.5, 0.5));
  }

  @Test
  void warmUpRolloutsOutweighALargeStaleEstimate() {
    Sampler sampler = sampler(nCopies(100, "a"), nCopies(100, new Posterior(0, 1024)));
    sampler.calibrate(
        Samplers.groups(IntStream.range(0, 10).toArray(), nCopies(10, new Posterior(4, 8))));
    assertThat(sampler.draw(10)).containsExactlyInAnyOrder(IntStream.range(0, 10).toArray());
  }

  @Test
  void aGroupWithNoVerdictSaysNothing() {
    Sampler sampler = unmeasured(4);
    sampler.observe(Samplers.groups(new int[] {2}, List.of(UNMEASURED)));
    assertThat(sampler.state().get("problems").asText()).isEmpty();
  }

  @Test
  void aProblemComesTwiceOnlyInABatchLargerThanThePool() {
    assertThat(unmeasured(600).draw(32)).hasSize(32).doesNotHaveDuplicates();
    assertThat(unmeasured(3).draw(6)).containsExactlyInAnyOrder(0, 0, 1, 1, 2, 2);
  }

  @Test
  void goesOnFromItsStateAsIfUnbroken() throws IOException {
    IntToDoubleFunction rates = problem -> problem % 5 / 4.0;
    Sampler unbroken = unmeasured(300);
    train(unbroken, 30, rates);
    Sampler resumed = unmeasured(300);
    resumed.restore(Json.parse(unbroken.state().toString()));
    assertThat(train(resumed, 30, rates)).isEqualTo(train(unbroken, 30, rates));
    assertThat(resumed.state()).isEqualTo(unbroken.state());
  }

  @Test
  void opensFormat1AndRefusesANewerOne() throws IOException {
    JsonNode stored =
        Json.MAPPER.readTree(
            getClass().getResource("/format-1/posterior-sampler.json").openStream());
    Sampler sampler = unmeasured(40);
    sampler.restore(stored);
    // It was saved after 10 steps in which only the first 10 problems gave mixed groups.
    assertThat(shareUnder(10, sampler.draw(8))).isEqualTo(1);
    assertThatThrownBy(() -> sampler.restore(Sampler.newState(2))).hasMessageContaining("Upgrade");
  }
}
