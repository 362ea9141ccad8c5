package whetstone.internal.jobs.spark.select;

import java.io.Serializable;
import org.apache.spark.api.java.JavaPairRDD;
import scala.Tuple2;
import whetstone.internal.core.Drop;
import whetstone.internal.core.Json;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;
import whetstone.internal.jobs.spark.runtime.Cluster;
import whetstone.internal.sampling.select.Selector;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.StepSpec;
import whetstone.internal.storage.fs.Location;

/**
 * Keeps a seeded sample of at most {@code size} problems; optionally, only ones with a solution.
 */
public record SampleJob(int size, boolean needsSolution, long seed) implements Serializable {
  private static final int VERSION = 1;

  public Dataset run(Cluster cluster, Dataset input, Location out) {
    return cluster.produce(
        out,
        new StepSpec("sample", VERSION, this, input.fingerprint()),
        input,
        job -> {
          boolean whole = size >= input.size();
          JavaPairRDD<Long, Problem> problems = job.read(input, whole ? 1 : 2).byRowId();
          Rank.Range all = new Rank.Range(null, null);
          Rank.Range kept =
              whole
                  ? all
                  : Rank.ranges(
                          problems.filter(row -> isUsable(row._2())).map(this::rank),
                          (group, usable) -> new Selector.Cut(0, size))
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
