package whetstone.internal.jobs.steps;

import com.google.common.collect.Iterables;
import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import com.google.common.primitives.Longs;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import scala.Tuple2;

/**
 * Finds rows that share a bucket. Entries travel packed in arrays, as objects would be far slower.
 */
final class Buckets {
  private Buckets() {}

  /**
   * From each place's buckets to pairs of (earlier place, later place), where the earlier is among
   * the first {@code anchors} of a bucket that holds both.
   */
  static JavaPairRDD<Long, Long> pairs(JavaPairRDD<Long, List<Long>> buckets, int anchors) {
    int partitions = Math.max(buckets.getNumPartitions(), buckets.context().defaultParallelism());
    return buckets
        .mapPartitionsToPair(rows -> pack(rows, partitions))
        .partitionBy(new HashPartitioner(partitions))
        .values()
        .mapPartitionsToPair(blocks -> pair(Lists.newArrayList(blocks), anchors));
  }

  /** A block for each partition: bucket and place by turns, in the order of place. */
  private static Iterator<Tuple2<Integer, long[]>> pack(
      Iterator<Tuple2<Long, List<Long>>> rows, int partitions) {
    Map<Integer, LongStream.Builder> blocks = new HashMap<>();
    rows.forEachRemaining(
        row ->
            row._2()
                .forEach(
                    bucket ->
                        blocks
                            .computeIfAbsent(
                                Math.floorMod(bucket, partitions), first -> LongStream.builder())
                            .add(bucket)
                            .add(row._1())));
    return Iterators.transform(
        blocks.entrySet().iterator(),
        block -> new Tuple2<>(block.getKey(), block.getValue().build().toArray()));
  }

  private static Iterator<Tuple2<Long, Long>> pair(List<long[]> blocks, int anchors) {
    blocks.sort(Comparator.comparingLong(block -> block[1]));
    Iterator<Long> entries = Iterables.concat(Lists.transform(blocks, Longs::asList)).iterator();
    Map<Long, long[]> earliest = new HashMap<>();
    return Iterators.concat(
        Iterators.transform(
            Iterators.partition(entries, 2),
            entry -> {
              long[] earlier = earliest.getOrDefault(entry.get(0), new long[0]);
              if (earlier.length < anchors) {
                earliest.put(entry.get(0), Longs.concat(earlier, new long[] {entry.get(1)}));
              }
              return Iterators.transform(
                  Longs.asList(earlier).iterator(), place -> new Tuple2<>(place, entry.get(1)));
            }));
  }
}
