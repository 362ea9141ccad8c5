package whetstone.internal.jobs.spark.dedupe;

/** A row's slice and its number within it, packed so that places sort as origins do. */
final class RowId {
  /** A slice has at most {@link ShardWriter#MOST_ROWS} rows. */
  private static final int ROW_BITS = 16;

  static final int BITS = ROW_BITS + 31;

  private RowId() {}

  static long of(int slice, int row) {
    return ((long) slice << ROW_BITS) | row;
  }

  static int slice(long place) {
    return (int) (place >>> ROW_BITS);
  }

  static int row(long place) {
    return (int) place & ((1 << ROW_BITS) - 1);
  }
}
