package whetstone.internal.curation.source;

import java.io.Serializable;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.storage.Location;

/** How many of some records are broken, and the first fault. */
public record Health(long rows, long broken, String firstFault) implements Serializable {
  public static final Health NO_ROWS = new Health(0, 0, "");

  Health plus(RawRecord record) {
    return plus(
        record.fault() == null
            ? new Health(1, 0, "")
            : new Health(1, 1, "line %d: %s".formatted(record.position(), record.fault())));
  }

  public Health plus(Health later) {
    return new Health(
        rows + later.rows, broken + later.broken, broken > 0 ? firstFault : later.firstFault);
  }

  /** Refuses a file that is mostly broken, since it is then not what its name says. */
  public void check(Location file) {
    if (broken * 2 > rows) {
      throw new InputException(
          "%s is mostly broken: %d of %d rows read. The first fault is at %s."
              .formatted(file, broken, rows, firstFault));
    }
  }
}
