package whetstone.internal.jobs.compare;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Settings;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.training.MetricsLogger;

/**
 * What one recipe did with one seed.
 *
 * @param measuring the part of its tokens that estimates and probes generated
 * @param domains each domain's final accuracy
 */
record RunResult(
    long seed,
    AccuracyCurve curve,
    long measuring,
    Map<String, Double> domains,
    List<String> warnings) {

  /** Reads the run of {@code recipe} that has just ended in {@code folder}. */
  static RunResult read(long seed, Settings recipe, Location folder, JsonNode summary) {
    JsonNode eval = summary.path("eval");
    if (!eval.path("before").isNumber() || !eval.path("after").isNumber()) {
      throw new InputException(
          "%s has no held-out accuracy to compare: no rollout had a verdict. See its eval folder."
              .formatted(folder));
    }
    List<String> warnings = new ArrayList<>();
    summary.path("warnings").forEach(warning -> warnings.add(warning.asText()));
    NavigableMap<Long, Double> points = new TreeMap<>(Map.of(0L, eval.path("before").asDouble()));
    long tokens = 0;
    long measuring = 0;
    for (Settings stage : recipe.blocks("stages")) {
      String place = "stages/" + stage.text("name");
      long spent = measuring(stage, folder, place, summary);
      if (points.lastKey() == tokens) {
        // Measuring changes no weight.
        points.put(tokens + spent, points.lastEntry().getValue());
      }
      measuring += spent;
      tokens += spent;
      for (JsonNode line : MetricsLogger.steps(folder.resolve(place))) {
        tokens += line.path("tokens").asLong();
        JsonNode accuracy = line.path("held_out").path("pass_at_1");
        if (accuracy.isNumber()) {
          points.putIfAbsent(tokens, accuracy.asDouble());
        }
      }
      if (points.lastKey() != tokens) {
        warnings.add(
            "The stage %s has no train.eval-every, so its curve is a straight line."
                .formatted(stage.text("name")));
      }
    }
    points.put(tokens, eval.path("after").asDouble());
    Map<String, Double> domains = new TreeMap<>();
    for (Map.Entry<String, JsonNode> domain : eval.at("/details/after/domains").properties()) {
      if (domain.getValue().path("pass_at_1").isNumber()) {
        domains.put(domain.getKey(), domain.getValue().path("pass_at_1").asDouble());
      }
    }
    return new RunResult(seed, new AccuracyCurve(points), measuring, domains, warnings);
  }

  double worstDomain() {
    return Collections.min(domains.values());
  }

  /**
   * The folder may hold an earlier recipe's estimate or probe, so its files alone do not decide.
   */
  private static long measuring(Settings stage, Location folder, String place, JsonNode summary) {
    long tokens = 0;
    for (JsonNode step : summary.path("funnel")) {
      if (step.path("folder").asText().startsWith(place + "/")) {
        tokens += step.path("tokens").asLong();
      }
    }
    return tokens
        + (stage.has("probe") ? MetricsLogger.tokens(folder.resolve(place + "/probe")) : 0);
  }
}
