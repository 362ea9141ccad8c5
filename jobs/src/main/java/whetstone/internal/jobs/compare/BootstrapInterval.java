package whetstone.internal.jobs.compare;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Json;

/**
 * A statistic with its 95% percentile bootstrap interval over seeds. With one seed the bounds are
 * NaN. An infinite value means that a target was never reached.
 */
record BootstrapInterval(double value, double low, double high) {
  private static final int RESAMPLES = 2000;

  static <T> BootstrapInterval of(List<T> seeds, ToDoubleFunction<List<T>> figure) {
    if (seeds.size() == 1) {
      return new BootstrapInterval(figure.applyAsDouble(seeds), Double.NaN, Double.NaN);
    }
    Random random = new Random(0);
    double[] resampled =
        DoubleStream.generate(
                () ->
                    figure.applyAsDouble(
                        random.ints(seeds.size(), 0, seeds.size()).mapToObj(seeds::get).toList()))
            .limit(RESAMPLES)
            .sorted()
            .toArray();
    int tail = RESAMPLES / 40;
    return new BootstrapInterval(
        figure.applyAsDouble(seeds), resampled[tail], resampled[RESAMPLES - 1 - tail]);
  }

  static <T> BootstrapInterval ofMean(List<T> seeds, ToDoubleFunction<T> measure) {
    return of(
        seeds.stream().map(measure::applyAsDouble).toList(),
        values -> values.stream().mapToDouble(Double::doubleValue).average().orElseThrow());
  }

  ObjectNode json() {
    return Json.object()
        .put("value", finite(value))
        .put("low", finite(low))
        .put("high", finite(high));
  }

  private static @Nullable Double finite(double number) {
    return Double.isFinite(number) ? Math.round(number * 1e6) / 1e6 : null;
  }
}
