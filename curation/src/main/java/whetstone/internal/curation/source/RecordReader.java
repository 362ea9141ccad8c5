package whetstone.internal.curation.source;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.google.common.collect.AbstractIterator;
import com.google.common.io.Closer;
import com.google.common.io.CountingInputStream;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.util.Collection;
import java.util.function.LongSupplier;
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
   * @param columns names of which a row has at least one. They tell a table's header from its
   *     title, and a JSON row from an object that holds rows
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
    try {
      if (FileFormat.of(file) == FileFormat.PARQUET) {
        return new ParquetRecordReader(file);
      }
      CountingInputStream bytes = new CountingInputStream(split.open());
      try {
        RecordReader records =
            split.start() == 0 && split.end() == file.size()
                ? parse(file, file, bytes, columns)
                : jsonLines(file, bytes, split.linesBefore());
        records.bytesRead = bytes::getCount;
        return records;
      } catch (IOException | RuntimeException e) {
        bytes.close();
        throw e;
      }
    } catch (IOException e) {
      throw unreadable(file, e);
    }
  }

  /** Reads a whole file in the format that the ending of {@code name} gives. */
  static RecordReader parse(
      Location file, Location name, InputStream bytes, Collection<String> columns)
      throws IOException {
    RowLimit content = new RowLimit(FileFormat.decompress(name, bytes));
    FileFormat format = FileFormat.of(name);
    RecordReader records =
        switch (format) {
          case TABLE -> new CsvRecordReader(file, TextStreams.reader(content), columns);
          case JSON -> new JsonRecordReader(file, TextStreams.reader(content));
          case ARROW -> new ArrowRecordReader(file, bytes);
          case WORKBOOK -> new WorkbookRecordReader(file, bytes, columns);
          case ZIP -> new ZipRecordReader(file, bytes, columns);
          default -> {
            BufferedInputStream text = new BufferedInputStream(TextStreams.utf8(content));
            yield JsonLinesReader.isDocument(TextStreams.peek(text))
                ? new JsonRecordReader(file, TextStreams.reader(text))
                : new JsonLinesReader(file, text, 0);
          }
        };
    records.limit = content;
    boolean json = format == FileFormat.JSON || format == FileFormat.JSON_LINES;
    return json && !columns.isEmpty() ? new JsonTableReader(file, records, columns) : records;
  }

  /** Reads JSON lines from {@code in}; messages name {@code file}. Blank lines are no records. */
  public static RecordReader jsonLines(Location file, InputStream in) {
    return jsonLines(file, in, 0);
  }

  private static RecordReader jsonLines(Location file, InputStream in, long linesBefore) {
    RowLimit content = new RowLimit(in);
    RecordReader records = new JsonLinesReader(file, content, linesBefore);
    records.limit = content;
    return records;
  }

  /** What the positions in a file of this name count: {@code line} or {@code record}. */
  public static String unit(String name) {
    FileFormat format = FileFormat.of(new Location(name));
    return switch (format) {
      case JSON_LINES, TABLE, WORKBOOK -> "line";
      default -> "record";
    };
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
        InputException large =
            tooLarge(
                file, lastPosition == 0 ? "the first row" : "the row after line " + lastPosition);
        throw lastPosition > 0 || this instanceof TableReader
            ? large
            : new InputException(
                large.getMessage() + " If it holds all the rows, save them as JSON lines.");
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
