package whetstone.internal.curation.source;

import java.io.Serializable;
import whetstone.internal.core.InputException;
import whetstone.internal.storage.fs.Location;

/** Counts the records that were read and those that failed to parse, and keeps the first error. */
public record ParseErrors(long rows, long broken, String firstFault) implements Serializable {
  public static final ParseErrors NO_ROWS = new ParseErrors(0, 0, "");

  ParseErrors plus(RawRecord record) {
    return plus(
        record.fault() == null
            ? new ParseErrors(1, 0, "")
            : new ParseErrors(1, 1, "line %d: %s".formatted(record.position(), record.fault())));
  }

  public ParseErrors plus(ParseErrors later) {
    return new ParseErrors(
        rows + later.rows, broken + later.broken, broken > 0 ? firstFault : later.firstFault);
  }

  /** Refuses a file that is mostly broken, since its format is then not what its extension says. */
  public void check(Location file) {
    if (broken * 2 > rows) {
      throw new InputException(
          "%s is mostly broken: %d of %d rows read. The first fault is at %s."
              .formatted(file, broken, rows, firstFault));
    }
  }
}
