package whetstone.internal.jobs.spark.dedupe;

import java.io.Serializable;
import java.util.Arrays;
import java.util.stream.IntStream;
import whetstone.internal.core.LongIndex;

/**
 * Lists, for the rows of one slice, the rows that they may be copies of.
 *
 * @param originals for each row, as {@link SliceHashes#originals} gives them
 * @param pairs sorted; each has a row's number in its high bits, and the id of an earlier row in
 *     the same bucket in its low bits
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
record CandidatePairs(int slice, long[] originals, long[] pairs) implements Serializable {
  /** A row is compared with at most this many of the earliest rows in each MinHash bucket. */
  private static final int BUCKET_PREFIX = 8;

  /** After this many rows in a bucket, further ones are compared with its first row only. */
  private static final int LARGE_BUCKET = 256;

  /** A row is compared with at most this many in all. */
  private static final int MOST_COMPARISONS = 16;

  /** Groups the received (bucket, row id) entries by bucket, and sends each row its candidates. */
  static void pair(long[] received, ShuffleBatch batch) {
    int count = received.length / 2;
    LongIndex buckets = new LongIndex(count / 2);
    int[] sizes = new int[count];
    // A linked list through each bucket's earliest entries, latest first.
    int[] latest = new int[count];
    int[] previous = new int[count];
    int[] first = new int[count];
    for (int entry = 0; entry < count; entry++) {
      int bucket = buckets.add(received[2 * entry]);
      long rowId = received[2 * entry + 1];
      int size = sizes[bucket]++;
      int earlierEntry = size < LARGE_BUCKET ? latest[bucket] : first[bucket];
      for (int left = size < LARGE_BUCKET ? Math.min(size, BUCKET_PREFIX) : 1; left > 0; left--) {
        batch.send(
            RowId.slice(rowId),
            ((long) RowId.row(rowId) << RowId.BITS) | received[2 * earlierEntry + 1]);
        earlierEntry = previous[earlierEntry];
      }
      if (size < BUCKET_PREFIX) {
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

  /** Returns the id of the row that is kept instead of this one. */
  long original(int row) {
    return originals[row] < 0 ? ~originals[row] : originals[row];
  }

  /** Requests each candidate row once. Only those that will be compared need their text. */
  void request(ShuffleBatch batch) {
    LongIndex asked = new LongIndex(1024);
    Arrays.stream(pairs)
        .map(CandidatePairs::earlier)
        .filter(asked::isNew)
        .forEach(rowId -> RowRequests.send(batch, rowId, slice, true));
    IntStream.range(0, originals.length)
        .filter(this::isExactCopy)
        .mapToLong(this::original)
        .filter(asked::isNew)
        .forEach(rowId -> RowRequests.send(batch, rowId, slice, false));
  }
}
