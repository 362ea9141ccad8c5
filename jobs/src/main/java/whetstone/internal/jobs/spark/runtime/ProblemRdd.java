package whetstone.internal.jobs.spark.runtime;

import com.google.common.collect.Iterators;
import java.io.Serializable;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.Partitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.util.LongAccumulator;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;
import whetstone.internal.storage.dataset.ShardSlice;

/**
 * A dataset's problems in Spark, each keyed by its place: its slice in the high 32 bits and its row
 * in the low. Places sort as origins do, and say which task reads a row. So a job can shuffle small
 * notes about rows and bring them back, and never shuffle the corpus.
 */
public final class ProblemRdd {
  private final JavaPairRDD<Long, Problem> byPlace;

  ProblemRdd(JavaRDD<ShardSlice> slices, LongAccumulator meter) {
    byPlace =
        JavaPairRDD.fromJavaRDD(
            slices.mapPartitionsWithIndex(
                (number, slice) -> {
                  AtomicLong place = new AtomicLong((long) number << 32);
                  return Iterators.transform(
                      SparkJob.counted(
                          slice.hasNext() ? slice.next().rows() : Collections.<Row>emptyIterator(),
                          meter),
                      row -> new Tuple2<>(place.getAndIncrement(), row.problem()));
                },
                true));
  }

  public JavaPairRDD<Long, Problem> byPlace() {
    return byPlace;
  }

  /** Gives a problem and its note, which is null if it has none. */
  public interface Reading<N, R> extends Serializable {
    R of(Problem problem, @Nullable N note);
  }

  /**
   * Goes through the problems in order, each with the one note that {@code notes} has for its
   * place.
   */
  public <N, R> JavaPairRDD<Long, R> with(JavaPairRDD<Long, N> notes, Reading<N, R> reading) {
    return JavaPairRDD.fromJavaRDD(
        byPlace.zipPartitions(
            notes.partitionBy(new BySlice(byPlace.getNumPartitions())),
            (problems, sliceNotes) -> {
              Map<Long, N> noted = new HashMap<>();
              sliceNotes.forEachRemaining(note -> noted.put(note._1(), note._2()));
              return Iterators.transform(
                  problems,
                  problem ->
                      new Tuple2<>(
                          problem._1(), reading.of(problem._2(), noted.get(problem._1()))));
            }));
  }

  /** Sends what is keyed by a place to the partition of its slice. */
  public static final class BySlice extends Partitioner {
    private static final long serialVersionUID = 1;
    private final int slices;

    public BySlice(int slices) {
      this.slices = slices;
    }

    @Override
    public int numPartitions() {
      return slices;
    }

    @Override
    public int getPartition(Object place) {
      return (int) ((Long) place >>> 32);
    }
  }
}
