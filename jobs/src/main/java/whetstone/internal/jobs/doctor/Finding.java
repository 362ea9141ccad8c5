package whetstone.internal.jobs.doctor;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Locale;
import whetstone.internal.core.Json;

/**
 * The result of one check by {@link Doctor}.
 *
 * @param detail the facts, and how to mend whatever is wrong
 * @param figures its measurements, for programs to read
 */
public record Finding(Status status, String detail, ObjectNode figures) {
  public enum Status {
    OK,
    /** Whetstone runs, but without something that only some work needs. */
    LIMITED,
    BROKEN;

    public String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  static Finding of(Status status, String format, Object... values) {
    return new Finding(status, String.format(Locale.ROOT, format, values), Json.object());
  }

  Finding with(String figure, long value) {
    return new Finding(status, detail, figures.deepCopy().put(figure, value));
  }
}
