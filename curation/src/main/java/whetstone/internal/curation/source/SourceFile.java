package whetstone.internal.curation.source;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.AbstractIterator;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Row;
import whetstone.internal.storage.fs.Location;

/** One file of a source, which turns each of its records into exactly one row, kept or dropped. */
public final class SourceFile implements Serializable {
  private static final long serialVersionUID = 1;
  private static final int LAYOUT_SAMPLE = 200;

  /** Rows of megabytes make the sample smaller. */
  private static final long LAYOUT_BYTES = 64L << 20;

  /** So many broken records at the start mean that the rest is not worth reading. */
  private static final int MOST_BROKEN_AT_START = 10_000;

  private final RecordMapping mapping;

  private SourceFile(Source source, Location file, RecordReader records, boolean benchmark) {
    mapping =
        new RecordMapping(
            source,
            file,
            source.path(file),
            source.domain(file),
            FieldLayout.find(source, survey(file, records), benchmark),
            records.mayHaveDecimalCommas());
  }

  /** Reads the first records, which decide the layout. */
  static FieldDetector survey(Location file, RecordReader records) {
    List<ObjectNode> sample = new ArrayList<>();
    ParseErrors health = ParseErrors.NO_ROWS;
    while (sample.size() < LAYOUT_SAMPLE
        && health.broken() < MOST_BROKEN_AT_START
        && (sample.isEmpty() || records.bytesRead() < LAYOUT_BYTES)
        && records.hasNext()) {
      RawRecord record = requireNonNull(records.next());
      health = health.plus(record);
      if (record.fault() == null) {
        sample.add(record.fields());
      }
    }
    if (health.rows() == 0) {
      throw new InputException(file + " has no rows.");
    }
    if (sample.size() < LAYOUT_SAMPLE) {
      health.check(file);
    }
    return new FieldDetector(file, sample);
  }

  /** Checks the source's files and their fields now, by reading their first records. */
  public static List<SourceFile> of(Source source, Consumer<Location> skipped) {
    return source.open(skipped, (file, records) -> new SourceFile(source, file, records, false));
  }

  /** Like {@link #of}, for a benchmark, which needs no answers and follows no quality rules. */
  public static List<SourceFile> ofBenchmark(Source source, Consumer<Location> skipped) {
    return source.open(skipped, (file, records) -> new SourceFile(source, file, records, true));
  }

  public Source source() {
    return mapping.source();
  }

  public Location file() {
    return mapping.file();
  }

  /** Its name, with any folders that tell it from the source's other files. */
  public String name() {
    return mapping.name();
  }

  public String domain() {
    return mapping.domain();
  }

  /** Every row, with the file's number taken as 0. */
  public Iterable<Row> rows() {
    return () -> rows(0, FileSplit.whole(file()), bytes -> {}, health -> {});
  }

  /**
   * The rows of a span in order, as if the source had no sample size.
   *
   * @param input the file's number
   * @param bytesRead hears how much of the span has been read in all
   * @param finished hears, after the last row, how many were broken
   */
  public Iterator<Row> rows(
      int input, FileSplit span, LongConsumer bytesRead, Consumer<ParseErrors> finished) {
    RecordReader records = RecordReader.open(span, source().columns());
    return new AbstractIterator<>() {
      private ParseErrors health = ParseErrors.NO_ROWS;

      @Override
      protected @Nullable Row computeNext() {
        if (!records.hasNext()) {
          finished.accept(health);
          return endOfData();
        }
        RawRecord record = requireNonNull(records.next());
        health = health.plus(record);
        bytesRead.accept(records.bytesRead());
        return mapping.row(input, record);
      }
    };
  }
}
