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
 * The tasks that write a dataset's shards.
 *
 * @param token on a cluster, a file that is in {@code folder} for just as long as they may write.
 *     An executor that does not see it at the start has another folder at that path. One that does
 *     not see it at the end was given up on, and is too late for the commit to clear up after it.
 */
record ShardWriteJob(Location folder, @Nullable Location token) implements Serializable {
  /** What the attempts that succeeded wrote, in order. */
  static List<WriteTaskResult> run(
      SparkJob job, Location folder, Function<SparkJob, JavaRDD<Row>> rows) {
    if (job.spark().isLocal()) {
      return new ShardWriteJob(folder, null).run(rows.apply(job));
    }
    Location token = folder.resolve(".writing-" + UUID.randomUUID());
    token.write("");
    try {
      job.premises().add(new ExecutorPrecondition.Shared(token));
      return new ShardWriteJob(folder, token).run(job.premises().guard(rows.apply(job)));
    } finally {
      token.delete();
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
      late = token != null && !token.exists();
      if (late) {
        writer.withdraw();
      }
    }
    if (late) {
      throw new IOException(token + " is gone, so this attempt's shards are not wanted.");
    }
    return part;
  }
}
