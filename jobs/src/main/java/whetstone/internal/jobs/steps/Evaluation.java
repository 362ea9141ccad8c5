package whetstone.internal.jobs.steps;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterators;
import com.google.common.collect.Maps;
import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.spark.util.LongAccumulator;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Problem;
import whetstone.internal.curation.Settings;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Slice;
import whetstone.internal.curation.dataset.Step;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.model.Sampling;
import whetstone.internal.sampling.Accuracy;
import whetstone.internal.sampling.Posterior;
import whetstone.internal.training.HeldOut;
import whetstone.internal.verify.Scoring;

/**
 * Measures accuracy with a fixed number of sampled rollouts, and one greedy one, for each problem.
 */
public record Evaluation(int rollouts, Sampling sampling, Scoring scoring, long seed)
    implements Serializable {
  public static final List<String> KEYS = SamplingKeys.and("rollouts");

  private static final int VERSION = 2;

  public static Evaluation of(Settings settings, Scoring scoring, long seed) {
    return new Evaluation(
        settings.count("rollouts", 1, 4), SamplingKeys.read(settings), scoring, seed);
  }

  /** Sums over problems. A problem enters pass@k if it has k rollouts with a verdict. */
  private record Sums(
      long problems, Tally sampled, Tally greedy, Map<Integer, Accuracy> passAt, Accuracy majority)
      implements Serializable {
    static Sums of(Problem problem, Measured sampled, Tally greedy, int rollouts) {
      Posterior counts = sampled.tally().posterior();
      Map<Integer, Accuracy> passAt = new TreeMap<>();
      IntStream.concat(
              IntStream.iterate(1, k -> k > 0 && k < rollouts, k -> 2 * k), IntStream.of(rollouts))
          .forEach(
              k ->
                  passAt.put(
                      k,
                      k > counts.rollouts()
                          ? Accuracy.NONE
                          : Accuracy.of(counts.passAt(k), counts.rollouts())));
      Accuracy majority =
          counts.rollouts() > 0 && Vote.isPossible(problem.verifier())
              ? Accuracy.of(
                  Vote.of(problem.verifier(), problem.answer(), sampled.answers()).accuracy(), 1)
              : Accuracy.NONE;
      return new Sums(1, sampled.tally(), greedy, passAt, majority);
    }

    Sums plus(Sums more) {
      Map<Integer, Accuracy> both = new TreeMap<>(passAt);
      more.passAt.forEach((k, accuracy) -> both.merge(k, accuracy, Accuracy::plus));
      return new Sums(
          problems + more.problems,
          sampled.plus(more.sampled),
          greedy.plus(more.greedy),
          both,
          majority.plus(more.majority));
    }

    ObjectNode json() {
      Accuracy once = requireNonNull(passAt.get(1));
      ObjectNode json =
          Json.object()
              .put("problems", problems)
              .put("rollouts", sampled.rollouts())
              .put("pass_at_1", known(once.mean()))
              .put("standard_error", known(once.standardError()))
              .put("greedy", known((double) greedy.passes() / greedy.rollouts()))
              .put("unreadable", known((double) sampled.unreadable() / sampled.rollouts()))
              .put("truncated", known((double) sampled.truncated() / sampled.rollouts()))
              .put("undecided", sampled.undecided());
      json.set("pass_at_k", Json.tree(Maps.transformValues(passAt, Sums::interval)));
      return json.set("majority", interval(majority));
    }

    private static ObjectNode interval(Accuracy accuracy) {
      return Json.object()
          .put("mean", known(accuracy.mean()))
          .put("low", known(accuracy.low()))
          .put("high", known(accuracy.high()))
          .put("problems", accuracy.problems());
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
                  Rollouts.slices(job, problems, rollouts)
                      .flatMapToPair(slice -> measure(slice, model, meter))
                      .reduceByKeyLocally(Sums::plus));
            });
    ObjectNode figures = domains.values().stream().reduce(Sums::plus).orElseThrow().json();
    return figures.set("domains", Json.tree(Maps.transformValues(domains, Sums::json)));
  }

  /** Says so if the token limit or a verifier, and not the model, decided these figures. */
  public static List<String> warnings(JsonNode figures) {
    return Caveats.ofEvaluation(figures);
  }

  /** A table with a line for each set of figures, under its label. Brackets hold 95% intervals. */
  public static String table(Map<String, JsonNode> figures) {
    String layout =
        "%-"
            + figures.keySet().stream().mapToInt(String::length).max().orElse(1)
            + "s %9s %19s %19s %19s %7s %11s\n";
    int k =
        figures.values().stream()
            .flatMap(row -> row.path("pass_at_k").propertyStream())
            .mapToInt(figure -> Integer.parseInt(figure.getKey()))
            .max()
            .orElse(1);
    StringBuilder table =
        new StringBuilder(
            layout.formatted(
                "", "problems", "pass@1", "pass@" + k, "majority", "greedy", "unreadable"));
    figures.forEach(
        (label, row) ->
            table.append(
                layout.formatted(
                    label,
                    row.path("problems").asText(),
                    interval(row.at("/pass_at_k/1")),
                    interval(row.at("/pass_at_k/" + k)),
                    interval(row.path("majority")),
                    percent(row.path("greedy")),
                    percent(row.path("unreadable")))));
    return table.toString();
  }

  private static String interval(JsonNode figure) {
    return percent(figure.path("mean"))
        + (figure.path("mean").isNumber()
            ? String.format(
                Locale.ROOT,
                " [%.1f, %.1f]",
                100 * figure.path("low").asDouble(),
                100 * figure.path("high").asDouble())
            : "");
  }

  private static String percent(JsonNode share) {
    return share.isNumber() ? String.format(Locale.ROOT, "%.1f%%", 100 * share.asDouble()) : "?";
  }

  private Iterator<Tuple2<String, Sums>> measure(Slice slice, Model model, LongAccumulator meter) {
    Rollouts greedy = draw(slice, model, sampling.greedy(), 1, done -> {});
    Rollouts sampled = draw(slice, model, sampling, rollouts, done -> meter.add(1));
    return Iterators.transform(
        slice.rows(),
        row -> {
          Tally likeliest = requireNonNull(greedy.next()).tally();
          return new Tuple2<>(
              row.problem().domain(),
              Sums.of(row.problem(), requireNonNull(sampled.next()), likeliest, rollouts));
        });
  }

  private Rollouts draw(
      Slice slice, Model model, Sampling how, int count, Consumer<Measured> finished) {
    return new Rollouts(
        new Rollouts.Plan(
            new Marking(scoring, null, null),
            how,
            (problem, number) -> HeldOut.seed(seed, problem.id(), number),
            count,
            null,
            true),
        model::policy,
        Iterators.transform(slice.rows(), row -> Rollouts.Entry.of(row.problem())),
        null,
        finished);
  }
}
