package whetstone.internal.jobs.spark.runtime;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;

/**
 * A job's {@link ExecutorPrecondition}s. Tasks check them, since an executor may join at any time.
 */
final class ExecutorPreconditions implements Serializable {
  private static final long serialVersionUID = 1;
  private static final Map<ExecutorPrecondition, Boolean> HELD = new ConcurrentHashMap<>();

  private final List<ExecutorPrecondition> all = new ArrayList<>();

  void add(ExecutorPrecondition premise) {
    all.add(premise);
  }

  /** The same elements, from tasks that first check all that was added before they were sent. */
  <T> JavaRDD<T> guard(JavaRDD<T> elements) {
    return elements.mapPartitions(
        part -> {
          all.forEach(premise -> HELD.computeIfAbsent(premise, ExecutorPreconditions::holds));
          return part;
        },
        true);
  }

  private static boolean holds(ExecutorPrecondition premise) {
    SparkEnv spark = SparkEnv.get();
    premise.check(
        "Executor %s, on %s,"
            .formatted(spark.executorId(), spark.blockManager().blockManagerId().host()));
    return true;
  }
}
