package whetstone.internal.jobs.steps;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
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
import whetstone.internal.curation.dataset.Location;
import whetstone.internal.curation.dataset.Step;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.jobs.Job;
import whetstone.internal.jobs.Problems;
import whetstone.internal.sampling.Selection;
import whetstone.internal.sampling.Selector;

/** Runs a {@link Selector} over a dataset. {@code history} is null if the settings name none. */
public record Select(String method, Selection selection, @Nullable History history)
    implements Serializable {
  private static final int VERSION = 1;

  public static Select of(Settings settings) {
    Map<String, Selector> selectors = Selector.all();
    Selector selector =
        requireNonNull(selectors.get(settings.choice("method", selectors.keySet())));
    Selection selection = selector.configure(settings);
    List<String> keys = new ArrayList<>(selector.options());
    keys.addAll(
        selection.needsHistory() ? List.of("method", "history", "id-field") : List.of("method"));
    settings.allow(keys);
    History history =
        settings.has("history")
            ? new History(Location.of(settings.text("history")), settings.optionalText("id-field"))
                .check()
            : null;
    return new Select(selector.name(), selection, history);
  }

  public boolean lacksHistory() {
    return selection.needsHistory() && history == null;
  }

  public Select withHistory(Location file) {
    return new Select(method, selection, new History(file, null));
  }

  public Dataset run(Cluster cluster, Dataset input, Location out) {
    if (history == null && input.size() > 0 && input.manifest().totals().isEmpty()) {
      throw new InputException(
          "%s has no pass rates, which the method %s selects by. Run estimate on it first."
              .formatted(input.folder(), method));
    }
    ObjectNode settings =
        Json.object().put("method", method).setAll((ObjectNode) Json.tree(selection));
    List<String> inputs = new ArrayList<>(List.of(input.fingerprint()));
    if (history != null) {
      settings.put("id_field", history.idField());
      inputs.add(history.file().checksum());
    }
    return cluster.produce(
        out, new Step("select", VERSION, settings, inputs), input, job -> rows(job, input));
  }

  private JavaRDD<Row> rows(Job job, Dataset input) {
    Problems problems =
        job.read(input, 2 + (history == null ? 0 : 1) + (selection.cut().isPresent() ? 1 : 0));
    JavaPairRDD<Long, Selection.Candidate> candidates =
        history == null
            ? problems.byPlace().mapValues(problem -> new Selection.Candidate(problem, List.of()))
            : history.join(job, problems);
    double[] statistics =
        candidates.values().map(selection::statistics).fold(new double[0], Select::sum);
    JavaPairRDD<Long, Tuple2<Problem, Selection.Score>> scored =
        candidates.mapValues(
            candidate -> new Tuple2<>(candidate.problem(), selection.score(candidate, statistics)));
    Rank cutoff =
        selection.cut().isEmpty()
            ? new Rank(Double.POSITIVE_INFINITY, 0)
            : Rank.cutoff(
                scored.filter(row -> row._2()._2().rejection() == null).map(Select::rank),
                selection.cut().getAsInt());
    return scored.map(
        row -> {
          Selection.Score score = row._2()._2();
          Problem problem = row._2()._1().withScore(score.value());
          if (score.rejection() == null && rank(row).within(cutoff)) {
            return Row.kept(problem);
          }
          return new Row(
              problem,
              new Drop(
                  requireNonNullElse(score.rejection(), "below_cut"),
                  Json.object().put("method", method).put("score", score.value())));
        });
  }

  /** Few rollouts give many ties. A hash breaks them, so that the first file is not favoured. */
  private static Rank rank(Tuple2<Long, Tuple2<Problem, Selection.Score>> row) {
    Problem problem = row._2()._1();
    return new Rank(
        -requireNonNull(row._2()._2().value()),
        Hashes.seed(problem.id(), problem.origin().input(), problem.origin().position()));
  }

  private static double[] sum(double[] one, double[] other) {
    double[] sum = Arrays.copyOf(one, Math.max(one.length, other.length));
    for (int index = 0; index < other.length; index++) {
      sum[index] += other[index];
    }
    return sum;
  }
}
