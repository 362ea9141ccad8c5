package whetstone.internal.jobs.spark.runtime;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.api.java.JavaRDD;

/**
 * Collects a job's {@link ExecutorPrecondition}s. Tasks check them, since an executor may join at
 * any time.
 */
final class ExecutorPreconditions implements Serializable {
  private static final long serialVersionUID = 1;
  private static final Map<ExecutorPrecondition, Boolean> PASSED = new ConcurrentHashMap<>();

  private final List<ExecutorPrecondition> all = new ArrayList<>();

  void add(ExecutorPrecondition precondition) {
    all.add(precondition);
  }

  /**
   * Returns the same RDD, but each task first checks the preconditions added before it was sent.
   */
  <T> JavaRDD<T> guard(JavaRDD<T> elements) {
    return elements.mapPartitions(
        part -> {
          all.forEach(
              precondition -> PASSED.computeIfAbsent(precondition, ExecutorPreconditions::passes));
          return part;
        },
        true);
  }

  private static boolean passes(ExecutorPrecondition precondition) {
    precondition.check(
        "Executor %s, on %s,"
            .formatted(DriverRpcPlugin.executorId(), DriverRpcPlugin.executorHost()));
    return true;
  }
}
