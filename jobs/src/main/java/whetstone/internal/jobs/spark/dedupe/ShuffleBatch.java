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

/** What one task sends to the others. It travels in arrays, as objects would be far slower. */
final class ShuffleBatch {
  private final int sender;
  private final long[][] parcels;
  private final int[] lengths;

  /** Fills a task's mail from its element. */
  interface Writer<T> extends Serializable {
    void write(int partition, T element, ShuffleBatch mail);
  }

  private ShuffleBatch(int sender, int partitions) {
    this.sender = sender;
    parcels = new long[partitions][0];
    lengths = new int[partitions];
  }

  /** The partition where equal hashes meet. */
  int meeting(long hash) {
    return Math.floorMod(hash, parcels.length);
  }

  void send(int partition, long value) {
    if (lengths[partition] == parcels[partition].length) {
      parcels[partition] = Arrays.copyOf(parcels[partition], lengths[partition] * 2 + 64);
    }
    parcels[partition][lengths[partition]++] = value;
  }

  /** For each partition, all that was sent to it, in the order of the senders. */
  static <T> JavaRDD<long[]> exchange(JavaRDD<T> elements, Writer<T> writer) {
    int partitions = elements.getNumPartitions();
    return elements
        .mapPartitionsWithIndex(
            (partition, one) -> {
              ShuffleBatch mail = new ShuffleBatch(partition, partitions);
              writer.write(partition, one.next(), mail);
              return IntStream.range(0, partitions)
                  .filter(to -> mail.lengths[to] > 0)
                  .mapToObj(mail::parcel)
                  .iterator();
            },
            false)
        .mapToPair(parcel -> parcel)
        .partitionBy(new HashPartitioner(partitions))
        .values()
        .mapPartitions(parcels -> List.of(join(Lists.newArrayList(parcels))).iterator());
  }

  /** Its last value is the sender. */
  private Tuple2<Integer, long[]> parcel(int partition) {
    long[] parcel = Arrays.copyOf(parcels[partition], lengths[partition] + 1);
    parcel[lengths[partition]] = sender;
    return new Tuple2<>(partition, parcel);
  }

  private static long[] join(List<long[]> parcels) {
    parcels.sort(Comparator.comparingLong(parcel -> parcel[parcel.length - 1]));
    long[] all = new long[parcels.stream().mapToInt(parcel -> parcel.length - 1).sum()];
    int at = 0;
    for (long[] parcel : parcels) {
      System.arraycopy(parcel, 0, all, at, parcel.length - 1);
      at += parcel.length - 1;
    }
    return all;
  }
}
