package whetstone.internal.curation.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.google.common.collect.AbstractIterator;
import com.google.common.io.Closer;
import com.google.common.io.CountingInputStream;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.util.Collection;
import java.util.function.LongSupplier;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.ProxyInputStream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.InputException;
import whetstone.internal.storage.fs.Location;

/** Iterates over the records of a user's file, and closes itself after the last. */
public abstract class RecordReader extends AbstractIterator<RawRecord> implements Closeable {
  /** The limit on a row, in bytes. The largest real rows hold tests and have tens of megabytes. */
  static final int MAX_ROW_BYTES = 128 << 20;

  /** Holds what a subclass has opened. */
  final Closer closer = Closer.create();

  private final Location file;
  private LongSupplier bytesRead = () -> 0;
  private @Nullable RowLimit limit;
  private long lastPosition;

  RecordReader(Location file) {
    this.file = file;
  }

  /**
   * Opens a file by the ending of its name.
   *
   * @param columns names of which a CSV's header holds at least one, which tells it from a title
   */
  public static RecordReader open(Location file, Collection<String> columns) {
    if (!file.exists() || file.isFolder()) {
      throw new InputException(
          file + (file.exists() ? " is a folder. Name a file." : " does not exist."));
    }
    return open(FileSplit.whole(file), columns);
  }

  static RecordReader open(FileSplit split, Collection<String> columns) {
    Location file = split.file();
    FileFormat format = FileFormat.of(file);
    try {
      if (format == FileFormat.PARQUET) {
        return new ParquetRecordReader(file);
      }
      CountingInputStream bytes = new CountingInputStream(split.open());
      RowLimit content = new RowLimit(FileFormat.decompress(file, bytes));
      RecordReader records =
          switch (format) {
            case TABLE -> new CsvRecordReader(file, text(content), columns);
            case JSON -> new JsonRecordReader(file, text(content));
            case ARROW -> new ArrowRecordReader(file, bytes);
            default -> new JsonLinesReader(file, content, split.linesBefore());
          };
      records.bytesRead = bytes::getCount;
      records.limit = content;
      return records;
    } catch (IOException e) {
      throw unreadable(file, e);
    }
  }

  /** Reads JSON lines from {@code in}; messages name {@code file}. Blank lines are no records. */
  public static RecordReader jsonLines(Location file, InputStream in) {
    RowLimit content = new RowLimit(in);
    RecordReader records = new JsonLinesReader(file, content, 0);
    records.limit = content;
    return records;
  }

  /** What the positions in a file of this name count: {@code line} or {@code record}. */
  public static String unit(String name) {
    FileFormat format = FileFormat.of(new Location(name));
    return format == FileFormat.JSON_LINES || format == FileFormat.TABLE ? "line" : "record";
  }

  /** Returns whether the file may come from a locale in which 1,500 means one and a half. */
  boolean mayHaveDecimalCommas() {
    return false;
  }

  /** Roughly how much of the file has been read. */
  long bytesRead() {
    return bytesRead.getAsLong();
  }

  /** The next record, or null after the last. */
  abstract @Nullable RawRecord read() throws IOException;

  @Override
  protected final @Nullable RawRecord computeNext() {
    try {
      if (limit != null) {
        limit.used = 0;
      }
      RawRecord record = read();
      if (record == null) {
        close();
        return endOfData();
      }
      lastPosition = record.position();
      return record;
    } catch (IOException | UncheckedIOException e) {
      if (limit != null && limit.used > MAX_ROW_BYTES) {
        throw tooLarge(
            file, lastPosition == 0 ? "the first row" : "the row after line " + lastPosition);
      }
      throw unreadable(file, e instanceof UncheckedIOException ? e.getCause() : e);
    }
  }

  @Override
  public final void close() {
    try {
      closer.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Decodes UTF-8 strictly, and skips a byte-order mark. */
  private static BufferedReader text(InputStream in) throws IOException {
    return new BufferedReader(
        new InputStreamReader(
            BOMInputStream.builder().setInputStream(in).get(), UTF_8.newDecoder()));
  }

  static InputException tooLarge(Location file, String row) {
    return new InputException(
        "%s: %s is over the limit of %d MiB. Remove or shorten it."
            .formatted(file, row, MAX_ROW_BYTES >> 20));
  }

  static InputException unreadable(Location file, @Nullable Throwable cause) {
    String why = String.valueOf(cause == null ? null : cause.getMessage());
    if (cause instanceof CharacterCodingException) {
      why = "it is not UTF-8. Save it as UTF-8";
    } else if (cause instanceof EOFException) {
      why = "it is cut short";
    } else if (cause instanceof JsonProcessingException json) {
      why =
          (json.getLocation() == null ? "" : "line " + json.getLocation().getLineNr() + ": ")
              + json.getOriginalMessage();
    }
    return new InputException("%s cannot be read: %s.".formatted(file, why));
  }

  /** Stops a parser from taking in an endless row. */
  private static final class RowLimit extends ProxyInputStream {
    private long used;

    RowLimit(InputStream in) {
      super(in);
    }

    @Override
    protected void afterRead(int bytes) throws IOException {
      used += bytes;
      if (used > MAX_ROW_BYTES) {
        throw new IOException("a row is too large");
      }
    }
  }
}
