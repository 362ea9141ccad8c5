package whetstone.internal.jobs.spark.dedupe;

import com.google.common.collect.Lists;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaRDD;
import scala.Tuple2;

/**
 * Buffers the longs that one task shuffles to each partition. They travel as arrays, because Spark
 * is far slower at shuffling one object for each value.
 */
final class ShuffleBatch {
  private final int sender;
  private final long[][] blocks;
  private final int[] lengths;

  /** Writes a task's outgoing values, given its partition's one element. */
  interface Sender<T> extends Serializable {
    void write(int partition, T element, ShuffleBatch batch);
  }

  private ShuffleBatch(int sender, int partitions) {
    this.sender = sender;
    blocks = new long[partitions][0];
    lengths = new int[partitions];
  }

  /** Returns the partition that receives all values with this hash. */
  int partitionOf(long hash) {
    return Math.floorMod(hash, blocks.length);
  }

  void send(int partition, long value) {
    if (lengths[partition] == blocks[partition].length) {
      blocks[partition] = Arrays.copyOf(blocks[partition], lengths[partition] * 2 + 64);
    }
    blocks[partition][lengths[partition]++] = value;
  }

  /**
   * Runs one shuffle. Each partition gets one array of all that was sent to it, in sender order.
   */
  static <T> JavaRDD<long[]> exchange(JavaRDD<T> elements, Sender<T> mapper) {
    int partitions = elements.getNumPartitions();
    return elements
        .mapPartitionsWithIndex(
            (partition, one) -> {
              ShuffleBatch batch = new ShuffleBatch(partition, partitions);
              mapper.write(partition, one.next(), batch);
              return IntStream.range(0, partitions)
                  .filter(to -> batch.lengths[to] > 0)
                  .mapToObj(batch::block)
                  .iterator();
            },
            false)
        .mapToPair(block -> block)
        .partitionBy(new HashPartitioner(partitions))
        .values()
        .mapPartitions(blocks -> List.of(join(Lists.newArrayList(blocks))).iterator());
  }

  /** Returns the values for one partition, followed by the sender's number. */
  private Tuple2<Integer, long[]> block(int partition) {
    long[] block = Arrays.copyOf(blocks[partition], lengths[partition] + 1);
    block[lengths[partition]] = sender;
    return new Tuple2<>(partition, block);
  }

  private static long[] join(List<long[]> blocks) {
    blocks.sort(Comparator.comparingLong(block -> block[block.length - 1]));
    long[] all = new long[blocks.stream().mapToInt(block -> block.length - 1).sum()];
    int at = 0;
    for (long[] block : blocks) {
      System.arraycopy(block, 0, all, at, block.length - 1);
      at += block.length - 1;
    }
    return all;
  }
}
