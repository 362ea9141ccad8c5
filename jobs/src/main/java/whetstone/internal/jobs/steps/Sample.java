package whetstone.internal.jobs.steps;

import java.io.Serializable;
import org.apache.spark.api.java.JavaPairRDD;
import scala.Tuple2;
import whetstone.internal.curation.Drop;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Problem;
import whetstone.internal.curation.Row;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Step;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.sampling.Selection;

/**
 * Keeps a seeded sample of at most {@code size} problems; optionally, only ones with a solution.
 */
public record Sample(int size, boolean needsSolution, long seed) implements Serializable {
  private static final int VERSION = 1;

  public Dataset run(Cluster cluster, Dataset input, Location out) {
    return cluster.produce(
        out,
        new Step("sample", VERSION, this, input.fingerprint()),
        input,
        job -> {
          boolean whole = size >= input.size();
          JavaPairRDD<Long, Problem> problems = job.read(input, whole ? 1 : 2).byPlace();
          Rank.Range all = new Rank.Range(null, null);
          Rank.Range kept =
              whole
                  ? all
                  : Rank.ranges(
                          problems.filter(row -> isUsable(row._2())).map(this::rank),
                          (group, usable) -> new Selection.Cut(0, size))
                      .getOrDefault("", all);
          Drop unsampled = new Drop("not_sampled", Json.object().put("sample", size));
          return problems.map(
              row ->
                  isUsable(row._2())
                      ? new Row(row._2(), kept.endsBefore(rank(row)) ? unsampled : null)
                      : new Row(row._2(), new Drop("no_solution", "{}")));
        });
  }

  private boolean isUsable(Problem problem) {
    return !needsSolution || problem.solution() != null;
  }

  private Rank rank(Tuple2<Long, Problem> row) {
    return new Rank(Rank.random(seed, "sample", row._2().id()), row._1());
  }
}
