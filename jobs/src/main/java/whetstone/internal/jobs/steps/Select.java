package whetstone.internal.jobs.steps;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;
import whetstone.internal.curation.Drop;
import whetstone.internal.curation.Hashes;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Problem;
import whetstone.internal.curation.Row;
import whetstone.internal.curation.Settings;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Step;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.jobs.Job;
import whetstone.internal.jobs.Problems;
import whetstone.internal.sampling.Selection;
import whetstone.internal.sampling.Selector;

/** Runs a {@link Selector} over a dataset. {@code history} is null if the settings name none. */
public record Select(String method, Selection selection, @Nullable History history)
    implements Serializable {
  private static final int VERSION = 1;

  /** Statistics are summed in whole units of this size, since that gives one sum in any order. */
  private static final double UNIT = 0x1p-32;

  /**
   * Reads a method and its options.
   *
   * @param seed for a selector that draws at random and is given no seed of its own
   * @param more keys that the caller reads itself
   */
  public static Select of(Settings settings, long seed, String... more) {
    Map<String, Selector> selectors = Selector.all();
    Selector selector =
        requireNonNull(selectors.get(settings.choice("method", selectors.keySet())));
    List<String> keys = new ArrayList<>(selector.options());
    keys.add("method");
    // A mistyped key is named before the option that it leaves missing.
    settings.allow(Stream.concat(keys.stream(), History.KEYS.stream()).toList(), more);
    Selection selection = selector.configure(settings.over(Settings.flags(Map.of("seed", seed))));
    if (selection.basis() != Selection.Basis.HISTORY) {
      settings.allow(keys, more);
    } else if (settings.has("epochs") && !settings.has("history")) {
      throw settings.wrong("epochs", "is for a history that is named beside it.");
    }
    return new Select(
        selector.name(), selection, settings.has("history") ? History.of(settings) : null);
  }

  /** Refuses options that do not fit the problems, as they are before any selector has run. */
  public void check(Dataset problems) {
    if (problems.size() > 0) {
      selection.check(problems.manifest().domains().keySet());
    }
  }

  public boolean needsPassRates() {
    return selection.basis() == Selection.Basis.PASS_RATES;
  }

  public boolean lacksHistory() {
    return selection.basis() == Selection.Basis.HISTORY && history == null;
  }

  public Select withHistory(History given) {
    return new Select(method, selection, given);
  }

  /** {@code narrowed} says that problems were left out on purpose on the way to {@code input}. */
  public Dataset run(Cluster cluster, Dataset input, boolean narrowed, Location out) {
    if (needsPassRates() && input.size() > 0 && input.manifest().totals().isEmpty()) {
      throw new InputException(
          "%s has no pass rates, which the method %s selects by. Run estimate on it first."
              .formatted(input.folder(), method));
    }
    ObjectNode settings =
        Json.object().put("method", method).setAll((ObjectNode) Json.tree(selection));
    List<String> inputs = new ArrayList<>(List.of(input.fingerprint()));
    if (history != null) {
      settings.put("id_field", history.idField());
      if (history.epochs() > 0) {
        settings.put("epochs", history.epochs());
      }
      inputs.add(history.file().checksum());
    }
    return cluster.produce(
        out,
        new Step("select", VERSION, settings, inputs),
        input,
        job -> rows(job, input, narrowed));
  }

  private JavaRDD<Row> rows(Job job, Dataset input, boolean narrowed) {
    Problems problems =
        job.read(input, 2 + (history == null ? 0 : 1) + (selection.ranks() ? 1 : 0));
    JavaPairRDD<Long, Selection.Candidate> candidates =
        history == null
            ? problems.byPlace().mapValues(problem -> new Selection.Candidate(problem, List.of()))
            : history.join(job, problems, narrowed ? input.size() : 0);
    long[] units = candidates.values().aggregate(new long[0], this::add, Select::sum);
    double[] statistics = Arrays.stream(units).mapToDouble(sum -> sum * UNIT).toArray();
    JavaPairRDD<Long, Tuple2<Problem, Selection.Score>> scored =
        candidates.mapValues(
            candidate -> new Tuple2<>(candidate.problem(), selection.score(candidate, statistics)));
    Map<String, Long> sizes =
        selection.cutsEachDomain() ? input.manifest().domains() : Map.of("", input.size());
    Map<String, Rank.Range> ranges =
        selection.ranks()
            ? Rank.ranges(
                scored.values().filter(row -> row._2().rejection() == null).map(this::rank),
                (domain, eligible) ->
                    selection.cut(domain, requireNonNull(sizes.get(domain)), eligible))
            : Map.of();
    return scored.values().map(row -> decide(row, ranges));
  }

  private Row decide(Tuple2<Problem, Selection.Score> row, Map<String, Rank.Range> ranges) {
    Problem problem = row._1().withScore(row._2().value());
    ObjectNode evidence = Json.object().put("method", method).put("score", problem.score());
    if (row._2().rejection() != null) {
      return new Row(problem, new Drop(row._2().rejection(), evidence));
    }
    if (!selection.ranks()) {
      return Row.kept(problem);
    }
    Rank rank = rank(row);
    Rank.Range kept = requireNonNull(ranges.get(rank.group()));
    if (kept.startsAfter(rank)) {
      evidence.put("cut", -requireNonNull(kept.first()).value());
      return new Row(problem, new Drop("above_cut", evidence));
    }
    if (kept.endsBefore(rank)) {
      evidence.put("cut", -requireNonNull(kept.end()).value());
      return new Row(
          problem, new Drop(selection.cutsEachDomain() ? "over_quota" : "below_cut", evidence));
    }
    return Row.kept(problem);
  }

  /** Few rollouts give many ties. A hash breaks them, so that the first file is not favoured. */
  private Rank rank(Tuple2<Problem, Selection.Score> row) {
    Problem problem = row._1();
    return new Rank(
        selection.cutsEachDomain() ? problem.domain() : "",
        -requireNonNull(row._2().value()),
        Hashes.seed(problem.id(), problem.origin().input(), problem.origin().position()));
  }

  private long[] add(long[] sums, Selection.Candidate candidate) {
    return sum(
        sums,
        Arrays.stream(selection.statistics(candidate))
            .mapToLong(share -> Math.round(share / UNIT))
            .toArray());
  }

  private static long[] sum(long[] one, long[] other) {
    long[] sum = Arrays.copyOf(one, Math.max(one.length, other.length));
    for (int index = 0; index < other.length; index++) {
      sum[index] += other[index];
    }
    return sum;
  }
}
