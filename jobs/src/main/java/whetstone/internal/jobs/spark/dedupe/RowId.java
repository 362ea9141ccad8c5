package whetstone.internal.jobs.spark.dedupe;

/** Packs a slice's number and a row's number within it into a long that sorts in input order. */
final class RowId {
  /** A slice has at most {@link ShardWriter#MOST_ROWS} rows. */
  private static final int ROW_BITS = 16;

  static final int BITS = ROW_BITS + 31;

  private RowId() {}

  static long of(int slice, int row) {
    return ((long) slice << ROW_BITS) | row;
  }

  static int slice(long rowId) {
    return (int) (rowId >>> ROW_BITS);
  }

  static int row(long rowId) {
    return (int) rowId & ((1 << ROW_BITS) - 1);
  }
}
