package whetstone.internal.jobs.spark.runtime;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterators;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.AccumulableInfo;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorMetricsUpdate;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.util.LongAccumulator;
import scala.jdk.javaapi.CollectionConverters;
import whetstone.internal.core.Json;
import whetstone.internal.core.Progress;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.Manifest;
import whetstone.internal.storage.dataset.ShardSlice;
import whetstone.internal.storage.dataset.ShardWriter;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.verify.Verifiers;

/** One step's use of Spark: its context, and a meter that its tasks advance. */
public final class SparkJob implements AutoCloseable {
  private final JavaSparkContext spark;
  private final LongAccumulator meter;
  private final SparkListener listener;
  private final ExecutorPreconditions premises = new ExecutorPreconditions();
  private volatile int passes = 1;
  private Supplier<ObjectNode> findings = Json::object;

  SparkJob(JavaSparkContext spark, Progress progress) {
    this.spark = spark;
    if (!spark.isLocal()) {
      ModelFolder.serve(spark.env());
      premises.add(new ExecutorPrecondition.SameVerifiers(Verifiers.identities()));
    }
    this.meter = spark.sc().longAccumulator("progress");
    this.listener =
        new SparkListener() {
          // The meter has only finished tasks' counts. Running tasks send theirs with heartbeats.
          private final Map<Object, Long> running = new HashMap<>();

          @Override
          public void onExecutorMetricsUpdate(SparkListenerExecutorMetricsUpdate update) {
            for (var task : CollectionConverters.asJava(update.accumUpdates())) {
              for (AccumulableInfo counter : CollectionConverters.asJava(task._4())) {
                if (counter.id() == meter.id() && counter.update().isDefined()) {
                  running.put(task._1(), (Long) counter.update().get());
                }
              }
            }
            report();
          }

          @Override
          public void onTaskEnd(SparkListenerTaskEnd end) {
            running.remove(end.taskInfo().taskId());
            report();
          }

          private void report() {
            progress.reached(
                (meter.value() + running.values().stream().mapToLong(Long::longValue).sum())
                    / passes,
                "");
          }
        };
    spark.sc().addSparkListener(listener);
  }

  public JavaSparkContext spark() {
    return spark;
  }

  /** Tasks add the units of work that they finish. */
  public LongAccumulator meter() {
    return meter;
  }

  /** The dataset's problems, for a job that will go through them {@code passes} times. */
  public ProblemRdd read(Dataset dataset, int passes) {
    return new ProblemRdd(slices(dataset, passes), meter);
  }

  /**
   * Like {@link #read}, with one slice in each partition, for a job that advances the meter itself.
   */
  public JavaRDD<ShardSlice> slices(Dataset dataset, int passes) {
    this.passes = passes;
    return spread(dataset, ShardWriter.MOST_ROWS);
  }

  /** One task for each run of at most {@code longest} rows. */
  public JavaRDD<ShardSlice> spread(Dataset dataset, long longest) {
    reads(dataset.folder().resolve(Manifest.FILE));
    return spread(dataset.slices(longest));
  }

  /** Refuses executors that lack {@code file}, or have another at its path. */
  public void reads(Location file) {
    reads(file, file::checksum);
  }

  /** Like {@link #reads(Location)}, for a file whose checksum is known. */
  public void reads(Location file, Supplier<String> checksum) {
    if (!spark.isLocal() && file.isLocal()) {
      premises.add(ExecutorPrecondition.SameFile.of(file, checksum.get()));
    }
  }

  ExecutorPreconditions premises() {
    return premises;
  }

  /** The elements, each of which advances the meter. */
  public static <T> Iterator<T> counted(Iterator<T> elements, LongAccumulator meter) {
    return Iterators.transform(
        elements,
        element -> {
          meter.add(1);
          return element;
        });
  }

  /**
   * Sets what the step adds to its summary. It is asked once the rows are written, and may refuse.
   */
  public void findings(Supplier<ObjectNode> findings) {
    this.findings = findings;
  }

  ObjectNode findings() {
    return findings.get();
  }

  /** One task for each element. */
  public <T> JavaRDD<T> spread(List<T> elements) {
    return premises.guard(spark.parallelize(elements, Math.max(1, elements.size())));
  }

  @Override
  public void close() {
    spark.sc().removeSparkListener(listener);
    spark.getPersistentRDDs().values().forEach(JavaRDD::unpersist);
  }
}
