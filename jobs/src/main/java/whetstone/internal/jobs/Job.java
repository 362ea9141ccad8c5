package whetstone.internal.jobs;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.AccumulableInfo;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorMetricsUpdate;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.util.LongAccumulator;
import scala.jdk.javaapi.CollectionConverters;
import whetstone.internal.curation.Progress;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.ShardWriter;

/** One step's use of Spark: its context, and a meter that its tasks advance. */
public final class Job implements AutoCloseable {
  private final JavaSparkContext spark;
  private final LongAccumulator meter;
  private final SparkListener listener;
  private volatile int passes = 1;

  Job(JavaSparkContext spark, Progress progress) {
    this.spark = spark;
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
  public Problems read(Dataset dataset, int passes) {
    this.passes = passes;
    return new Problems(spread(dataset.slices(ShardWriter.MOST_ROWS)), meter);
  }

  /** One task for each element. */
  public <T> JavaRDD<T> spread(List<T> elements) {
    return spark.parallelize(elements, Math.max(1, elements.size()));
  }

  @Override
  public void close() {
    spark.sc().removeSparkListener(listener);
    spark.getPersistentRDDs().values().forEach(JavaRDD::unpersist);
  }
}
