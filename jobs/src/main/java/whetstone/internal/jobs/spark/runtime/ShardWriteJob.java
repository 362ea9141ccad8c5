package whetstone.internal.jobs.spark.runtime;

import java.io.IOException;
import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Row;
import whetstone.internal.storage.dataset.ShardWriter;
import whetstone.internal.storage.dataset.WriteTaskResult;
import whetstone.internal.storage.fs.Location;

/**
 * The Spark job that writes a dataset's shards.
 *
 * @param marker on a cluster, a file that exists in {@code folder} only while tasks may write. An
 *     executor that does not see it at the start does not share the folder. A task that does not
 *     see it at the end has missed the commit, and deletes its own shards.
 */
record ShardWriteJob(Location folder, @Nullable Location marker) implements Serializable {
  /** Runs the job, and returns what each successful task attempt wrote, in partition order. */
  static List<WriteTaskResult> run(
      SparkJob job, Location folder, Function<SparkJob, JavaRDD<Row>> rows) {
    if (job.spark().isLocal()) {
      return new ShardWriteJob(folder, null).run(rows.apply(job));
    }
    Location marker = folder.resolve(".writing-" + UUID.randomUUID());
    marker.write("");
    try {
      job.require(new ExecutorPrecondition.Shared(marker));
      return new ShardWriteJob(folder, marker).run(job.guarded(rows.apply(job)));
    } finally {
      marker.delete();
    }
  }

  private List<WriteTaskResult> run(JavaRDD<Row> rows) {
    return rows.mapPartitionsWithIndex(
            (task, part) ->
                List.of(attempt(task, TaskContext.get().taskAttemptId(), part)).iterator(),
            true)
        .collect();
  }

  WriteTaskResult attempt(int task, long attempt, Iterator<Row> rows) throws IOException {
    ShardWriter writer = new ShardWriter(folder, task, attempt);
    WriteTaskResult part;
    boolean late;
    try {
      part = writer.write(rows);
    } finally {
      late = marker != null && !marker.exists();
      if (late) {
        writer.abort();
      }
    }
    if (late) {
      throw new IOException(marker + " is gone, so this attempt's shards are not wanted.");
    }
    return part;
  }
}
