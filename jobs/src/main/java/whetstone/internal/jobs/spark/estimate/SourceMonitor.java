package whetstone.internal.jobs.spark.estimate;

import com.fasterxml.jackson.core.JsonProcessingException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.scheduler.AccumulableInfo;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorMetricsUpdate;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.util.CollectionAccumulator;
import scala.jdk.javaapi.CollectionConverters;
import whetstone.internal.core.Json;
import whetstone.internal.core.Problem;
import whetstone.internal.jobs.spark.runtime.ExecutorWarnings;
import whetstone.internal.report.rollouts.SourceWarnings;

/**
 * Warns, while a pass is still generating, about a source whose first problems have had no pass.
 *
 * <p>Tasks report results through an accumulator, which reaches the driver with each heartbeat. A
 * report is JSON text, since Spark's network threads may not see the application's classes.
 */
final class SourceMonitor extends SparkListener {
  /** So many problems with no pass are worth a look. */
  private static final int ENOUGH_PROBLEMS = 32;

  private record Report(String source, String id, SourceSummary summary) {}

  /** Sends one task's first results for each source, and its first pass. */
  static final class Reporter implements Serializable {
    private static final long serialVersionUID = 1;
    private static final int PASSED = Integer.MAX_VALUE;

    private final CollectionAccumulator<String> reports;
    private final Map<String, Integer> sent = new HashMap<>();

    private Reporter(CollectionAccumulator<String> reports) {
      this.reports = reports;
    }

    void add(Problem problem, ProblemRollouts done) {
      int before = sent.getOrDefault(problem.source(), 0);
      if (done.counts().passes() > 0
          ? before != PASSED
          : done.unsolved() && before < ENOUGH_PROBLEMS) {
        sent.put(problem.source(), done.unsolved() ? before + 1 : PASSED);
        reports.add(
            Json.tree(new Report(problem.source(), problem.id(), SourceSummary.of(problem, done)))
                .toString());
      }
    }
  }

  private final JavaRDD<?> entries;
  private final CollectionAccumulator<String> reports;

  // Only the listener's thread touches these.
  private final Map<String, SourceSummary> watched = new TreeMap<>();
  private final Set<String> closed = new HashSet<>();
  private final Set<String> seen = new HashSet<>();
  private int merged;

  /** Creates a monitor for a pass over {@code entries}. */
  SourceMonitor(JavaRDD<?> entries) {
    this.entries = entries;
    reports = entries.context().collectionAccumulator();
  }

  Reporter reporter() {
    return new Reporter(reports);
  }

  /** Watches the reports while {@code pass} runs. */
  void during(Runnable pass) {
    entries.context().addSparkListener(this);
    try {
      pass.run();
    } finally {
      entries.context().removeSparkListener(this);
    }
  }

  @Override
  public void onExecutorMetricsUpdate(SparkListenerExecutorMetricsUpdate update) {
    for (var task : CollectionConverters.asJava(update.accumUpdates())) {
      for (AccumulableInfo each : CollectionConverters.asJava(task._4())) {
        if (each.id() == reports.id() && each.update().isDefined()) {
          read((List<?>) each.update().get());
        }
      }
    }
    warn();
  }

  @Override
  public void onTaskEnd(SparkListenerTaskEnd end) {
    // A warning waits for the next heartbeat, which also tells of the running tasks' passes.
    List<String> all = reports.value();
    read(all.subList(merged, all.size()));
    merged = all.size();
  }

  private void read(List<?> texts) {
    for (Object text : texts) {
      try {
        Report report = Json.MAPPER.readValue((String) text, Report.class);
        // Each heartbeat repeats the reports of the last.
        if (!closed.contains(report.source) && seen.add(report.source + "\n" + report.id)) {
          watched.merge(report.source, report.summary, SourceSummary::plus);
        }
      } catch (JsonProcessingException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private void warn() {
    watched.forEach(
        (source, summary) -> {
          if (!summary.unsolved()) {
            closed.add(source);
          } else if (summary.problems() >= ENOUGH_PROBLEMS) {
            closed.add(source);
            ExecutorWarnings.send(SourceWarnings.unsolved(source, summary.json(), " so far"));
          }
        });
    watched.keySet().removeAll(closed);
  }
}
