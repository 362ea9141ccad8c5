package whetstone.internal.jobs.spark.dedupe;

import java.io.Serializable;
import java.util.Arrays;
import java.util.stream.IntStream;
import whetstone.internal.core.LongIndex;

/**
 * The rows that a slice's rows may be copies of.
 *
 * @param originals for each row, as {@link SliceHashes#originals} gives them
 * @param pairs in order, a row above the place of an earlier row that shares a bucket with it
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
record CandidatePairs(int slice, long[] originals, long[] pairs) implements Serializable {
  /** A row is compared with at most this many of the earliest in each bucket. */
  private static final int ANCHORS = 8;

  /** Past this many in one bucket, a row is compared with only its first. */
  private static final int CROWD = 256;

  /** A row is compared with at most this many in all. */
  private static final int MOST_COMPARISONS = 16;

  /** From the buckets and places that met, sends each row the earlier ones to compare it with. */
  static void pair(long[] met, ShuffleBatch mail) {
    int count = met.length / 2;
    LongIndex buckets = new LongIndex(count / 2);
    int[] sizes = new int[count];
    // A list through the anchors of each bucket, latest first.
    int[] latest = new int[count];
    int[] previous = new int[count];
    int[] first = new int[count];
    for (int entry = 0; entry < count; entry++) {
      int bucket = buckets.add(met[2 * entry]);
      long place = met[2 * entry + 1];
      int size = sizes[bucket]++;
      int anchor = size < CROWD ? latest[bucket] : first[bucket];
      for (int left = size < CROWD ? Math.min(size, ANCHORS) : 1; left > 0; left--) {
        mail.send(
            RowId.slice(place), ((long) RowId.row(place) << RowId.BITS) | met[2 * anchor + 1]);
        anchor = previous[anchor];
      }
      if (size < ANCHORS) {
        first[bucket] = size == 0 ? entry : first[bucket];
        previous[entry] = latest[bucket];
        latest[bucket] = entry;
      }
    }
  }

  static CandidatePairs of(int slice, long[] originals, long[] received) {
    Arrays.sort(received);
    int count = 0;
    for (long pair : received) {
      if ((count == 0 || pair != received[count - 1])
          && (count < MOST_COMPARISONS || row(received[count - MOST_COMPARISONS]) != row(pair))) {
        received[count++] = pair;
      }
    }
    return new CandidatePairs(slice, originals, Arrays.copyOf(received, count));
  }

  static int row(long pair) {
    return (int) (pair >>> RowId.BITS);
  }

  static long earlier(long pair) {
    return pair & ((1L << RowId.BITS) - 1);
  }

  boolean isExactCopy(int row) {
    return originals[row] != RowId.of(slice, row);
  }

  /** The place of the row that survives in this one's stead. */
  long original(int row) {
    return originals[row] < 0 ? ~originals[row] : originals[row];
  }

  /** Asks, once, for each row that is claimed. Only those that will be compared need their text. */
  void request(ShuffleBatch mail) {
    LongIndex asked = new LongIndex(1024);
    Arrays.stream(pairs)
        .map(CandidatePairs::earlier)
        .filter(asked::isNew)
        .forEach(place -> RowRequests.send(mail, place, slice, true));
    IntStream.range(0, originals.length)
        .filter(this::isExactCopy)
        .mapToLong(this::original)
        .filter(asked::isNew)
        .forEach(place -> RowRequests.send(mail, place, slice, false));
  }
}
