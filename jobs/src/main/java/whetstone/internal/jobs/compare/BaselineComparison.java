package whetstone.internal.jobs.compare;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import whetstone.internal.core.Json;

/**
 * A recipe against the baseline. Runs with one seed share their problems and their starting model,
 * so the bootstrap resamples pairs of them.
 */
final class BaselineComparison {
  /** The mean curve is given at so many even steps. */
  private static final int STEPS = 64;

  final String name;
  final List<Pair> pairs;
  final double tokens;
  final double measuring;
  final BootstrapInterval accuracy;
  final BootstrapInterval gain;
  final BootstrapInterval worstDomain;
  final BootstrapInterval worstDomainGain;

  /** Where the mean curve reaches the baseline's mean final accuracy, as a share of its tokens. */
  final BootstrapInterval cost;

  final List<Point> curve;

  record Pair(RunResult own, RunResult baseline) {
    double reaches() {
      return own.curve().reaches(baseline.curve().last());
    }
  }

  /** {@code gain} is over the baseline after as many tokens. */
  record Point(long tokens, BootstrapInterval accuracy, BootstrapInterval gain) {}

  /** Both lists are in the order of the seeds. */
  BaselineComparison(String name, List<RunResult> own, List<RunResult> baseline) {
    this.name = name;
    pairs = Streams.zip(own.stream(), baseline.stream(), Pair::new).toList();
    tokens = mean(own, trial -> trial.curve().tokens());
    measuring = mean(own, RunResult::measuring);
    accuracy = level(trial -> trial.curve().last());
    gain = difference(trial -> trial.curve().last());
    worstDomain = level(RunResult::worstDomain);
    worstDomainGain = difference(RunResult::worstDomain);
    cost = BootstrapInterval.of(pairs, BaselineComparison::cost);
    long longest = own.stream().mapToLong(trial -> trial.curve().tokens()).max().orElseThrow();
    curve = IntStream.rangeClosed(0, STEPS).mapToObj(step -> at(longest * step / STEPS)).toList();
  }

  /** How many seeds reached the baseline's final accuracy with that seed. */
  long reached() {
    return pairs.stream().filter(pair -> Double.isFinite(pair.reaches())).count();
  }

  ObjectNode json() {
    ObjectNode json =
        Json.object()
            .put("name", name)
            .put("tokens", Math.round(tokens))
            .put("measuring_tokens", Math.round(measuring))
            .put("reached", reached());
    json.set("accuracy", accuracy.json());
    json.set("gain", gain.json());
    json.set("worst_domain", worstDomain.json());
    json.set("worst_domain_gain", worstDomainGain.json());
    json.set("cost_to_reach", cost.json());
    ArrayNode points = json.putArray("curve");
    for (Point point : curve) {
      ObjectNode entry = points.addObject().put("tokens", point.tokens());
      entry.set("accuracy", point.accuracy().json());
      entry.set("gain", point.gain().json());
    }
    ArrayNode runs = json.putArray("runs");
    for (Pair pair : pairs) {
      RunResult trial = pair.own();
      ObjectNode run =
          runs.addObject()
              .put("seed", trial.seed())
              .put("tokens", trial.curve().tokens())
              .put("measuring_tokens", trial.measuring())
              .put("accuracy", trial.curve().last())
              .put(
                  "tokens_to_reach",
                  Double.isFinite(pair.reaches()) ? Long.valueOf((long) pair.reaches()) : null);
      run.set("domains", Json.tree(trial.domains()));
      ArrayNode measured = run.putArray("curve");
      trial.curve().points().forEach((at, value) -> measured.addArray().add(at).add(value));
    }
    return json;
  }

  private Point at(long spent) {
    ToDoubleFunction<RunResult> measure = trial -> trial.curve().at(spent);
    return new Point(spent, level(measure), difference(measure));
  }

  private BootstrapInterval level(ToDoubleFunction<RunResult> measure) {
    return BootstrapInterval.ofMean(pairs, pair -> measure.applyAsDouble(pair.own()));
  }

  private BootstrapInterval difference(ToDoubleFunction<RunResult> measure) {
    return BootstrapInterval.ofMean(
        pairs, pair -> measure.applyAsDouble(pair.own()) - measure.applyAsDouble(pair.baseline()));
  }

  /**
   * Crossing once, with the mean curve, keeps the seeds that never cross in the figure, and gives
   * less credit to a lucky measurement than crossing with each curve would.
   */
  private static double cost(List<Pair> pairs) {
    double target = mean(pairs, pair -> pair.baseline().curve().last());
    return AccuracyCurve.mean(Lists.transform(pairs, pair -> pair.own().curve())).reaches(target)
        / mean(pairs, pair -> pair.baseline().curve().tokens());
  }

  private static <T> double mean(List<T> items, ToDoubleFunction<T> measure) {
    return items.stream().mapToDouble(measure).average().orElseThrow();
  }
}
