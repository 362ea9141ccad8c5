package whetstone.internal.jobs.steps;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Maps;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import org.apache.spark.util.LongAccumulator;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Problem;
import whetstone.internal.curation.Settings;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Step;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.model.Sampling;
import whetstone.internal.sampling.Posterior;
import whetstone.internal.verify.Scoring;

/**
 * Measures accuracy with a fixed number of sampled rollouts, and one greedy one, for each problem.
 */
public record Evaluation(int rollouts, Sampling sampling, Scoring scoring, long seed)
    implements Serializable {
  public static final List<String> KEYS = SamplingKeys.and("rollouts");

  private static final int VERSION = 1;

  public static Evaluation of(Settings settings, Scoring scoring, long seed) {
    return new Evaluation(
        settings.count("rollouts", 1, 4), SamplingKeys.read(settings), scoring, seed);
  }

  /** Sums over problems. {@code rates} and {@code squares} are of each measured one's pass rate. */
  private record Sums(
      long problems,
      long measured,
      double rates,
      double squares,
      Rollouts.Tally sampled,
      Rollouts.Tally greedy)
      implements Serializable {
    static Sums of(Rollouts.Tally sampled, Rollouts.Tally greedy) {
      Posterior counts = sampled.posterior();
      double rate = (double) counts.passes() / Math.max(1, counts.rollouts());
      return new Sums(1, counts.rollouts() > 0 ? 1 : 0, rate, rate * rate, sampled, greedy);
    }

    Sums plus(Sums more) {
      return new Sums(
          problems + more.problems,
          measured + more.measured,
          rates + more.rates,
          squares + more.squares,
          sampled.plus(more.sampled),
          greedy.plus(more.greedy));
    }

    ObjectNode json() {
      double variance = Math.max(0, squares - rates * rates / measured) / (measured - 1);
      return Json.object()
          .put("problems", problems)
          .put("rollouts", sampled.posterior().rollouts())
          .put("pass_at_1", known(rates / measured))
          .put("standard_error", known(Math.sqrt(variance / measured)))
          .put(
              "greedy", known((double) greedy.posterior().passes() / greedy.posterior().rollouts()))
          .put("unreadable", known((double) sampled.unreadable() / sampled.posterior().rollouts()))
          .put("truncated", known((double) sampled.truncated() / sampled.posterior().rollouts()))
          .put("undecided", sampled.undecided());
    }

    /** A share of nothing is unknown, never 0. */
    private static @Nullable Double known(double share) {
      return Double.isFinite(share) ? Math.round(share * 1e6) / 1e6 : null;
    }
  }

  public Step step(Dataset problems, Model model) {
    return new Step(
        "eval", VERSION, this, problems.fingerprint(), model.fingerprint(), scoring.fingerprint());
  }

  /** The figures over all problems, with those of each domain under {@code domains}. */
  public ObjectNode run(Cluster cluster, String label, Dataset problems, Model model) {
    if (problems.size() == 0) {
      throw new InputException(problems.folder() + " has no problems to evaluate on.");
    }
    Map<String, Sums> domains =
        cluster.run(
            label,
            problems.size(),
            "problems",
            job -> {
              LongAccumulator meter = job.meter();
              return new TreeMap<>(
                  Rollouts.chunks(job, problems)
                      .flatMapToPair(chunk -> measure(chunk, model, meter).iterator())
                      .reduceByKeyLocally(Sums::plus));
            });
    ObjectNode figures = domains.values().stream().reduce(Sums::plus).orElseThrow().json();
    return figures.set("domains", Json.tree(Maps.transformValues(domains, Sums::json)));
  }

  /** A table with a line for each set of figures, under its label. */
  public static String table(Map<String, JsonNode> figures) {
    String layout =
        "%-"
            + figures.keySet().stream().mapToInt(String::length).max().orElse(1)
            + "s %9s %14s %8s %11s\n";
    StringBuilder table =
        new StringBuilder(layout.formatted("", "problems", "pass@1", "greedy", "unreadable"));
    figures.forEach(
        (label, row) ->
            table.append(
                layout.formatted(
                    label,
                    row.path("problems").asText(),
                    percent(row.path("pass_at_1"))
                        + " ± "
                        + percent(row.path("standard_error")).replace("%", ""),
                    percent(row.path("greedy")),
                    percent(row.path("unreadable")))));
    return table.toString();
  }

  private static String percent(JsonNode share) {
    return share.isNumber() ? String.format(Locale.ROOT, "%.1f%%", 100 * share.asDouble()) : "?";
  }

  private List<Tuple2<String, Sums>> measure(
      List<Problem> problems, Model model, LongAccumulator meter)
      throws InterruptedException, ExecutionException {
    Rollouts source = new Rollouts(model, scoring, "eval", seed);
    List<Rollouts.Tally> greedy = new ArrayList<>();
    source.draw(problems, 0, 1, sampling.greedy(), (tally, index) -> greedy.add(tally));
    List<Tuple2<String, Sums>> sums = new ArrayList<>();
    source.draw(
        problems,
        0,
        rollouts,
        sampling,
        (tally, index) -> {
          sums.add(new Tuple2<>(problems.get(index).domain(), Sums.of(tally, greedy.get(index))));
          meter.add(1);
        });
    return sums;
  }
}
