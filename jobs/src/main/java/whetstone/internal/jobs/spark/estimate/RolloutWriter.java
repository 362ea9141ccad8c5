package whetstone.internal.jobs.spark.estimate;

import com.google.common.primitives.Longs;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import whetstone.internal.storage.dataset.RolloutPartition;
import whetstone.internal.storage.dataset.StoredRollout;
import whetstone.internal.storage.dataset.StoredVerdict;

/**
 * Buffers a task's rollouts and verdicts, and writes them to the store. It flushes after a
 * hundredth of the time that the task has run, so a kill loses little and a long task writes few
 * files.
 */
final class RolloutWriter {
  private static final long SHORTEST_WAIT = TimeUnit.MILLISECONDS.toNanos(200);

  /**
   * Longer, because each file in an object store costs requests to write and at every later read.
   */
  private static final long SHORTEST_REMOTE_WAIT = TimeUnit.SECONDS.toNanos(2);

  private static final long LONGEST_WAIT = TimeUnit.SECONDS.toNanos(30);
  private static final long MOST_CHARS = 16 << 20;
  private static final int MOST_VERDICTS = 50_000;

  private final RolloutPartition partition;
  private final String task;
  private final long start = System.nanoTime();
  private final List<StoredRollout> rollouts = new ArrayList<>();
  private final List<StoredVerdict> verdicts = new ArrayList<>();
  private long published = start;
  private long chars;

  RolloutWriter(RolloutPartition partition, String task) {
    this.partition = partition;
    this.task = task;
  }

  void add(StoredRollout rollout) {
    rollouts.add(rollout);
    chars += rollout.text().length();
  }

  void add(StoredVerdict verdict) {
    verdicts.add(verdict);
  }

  void publishIfDue() {
    long now = System.nanoTime();
    long shortest = partition.folder().isLocal() ? SHORTEST_WAIT : SHORTEST_REMOTE_WAIT;
    long wait = Longs.constrainToRange((now - start) / 100, shortest, LONGEST_WAIT);
    if (now - published >= wait || chars >= MOST_CHARS || verdicts.size() >= MOST_VERDICTS) {
      publish();
    }
  }

  void publish() {
    if (rollouts.isEmpty() && verdicts.isEmpty()) {
      return;
    }
    partition.publish(task, rollouts, verdicts);
    rollouts.clear();
    verdicts.clear();
    chars = 0;
    published = System.nanoTime();
  }
}
