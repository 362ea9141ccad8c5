package whetstone.internal.curation.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.google.common.collect.AbstractIterator;
import com.google.common.io.CountingInputStream;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.util.Collection;
import java.util.Locale;
import java.util.function.LongSupplier;
import java.util.zip.GZIPInputStream;
import org.apache.commons.io.input.BOMInputStream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.dataset.Location;
import whetstone.internal.curation.dataset.ParquetRows;

/** The records of a JSONL, JSON, CSV or Parquet file, in order. Closes itself after the last. */
public abstract class Records extends AbstractIterator<RawRecord> implements Closeable {
  private final Location file;
  private LongSupplier bytesRead = () -> 0;

  Records(Location file) {
    this.file = file;
  }

  /**
   * Opens a file by the ending of its name.
   *
   * @param columns names of which a CSV's header holds at least one, which tells it from a title
   */
  public static Records open(Location file, Collection<String> columns) {
    if (!file.exists() || file.isFolder()) {
      throw new InputException(
          file + (file.exists() ? " is a folder. Name the files in it." : " does not exist."));
    }
    String name = file.name().toLowerCase(Locale.ROOT);
    if (name.endsWith(".parquet")) {
      return parquet(file);
    }
    if (!name.matches(".*\\.(jsonl|ndjson|json|csv|tsv)(\\.gz)?")) {
      throw new InputException(
          file
              + " has no known ending. Use .jsonl, .json, .csv or .tsv, each with or without .gz, or .parquet.");
    }
    try {
      CountingInputStream bytes = new CountingInputStream(file.open());
      BufferedReader text = text(name.endsWith(".gz") ? new GZIPInputStream(bytes) : bytes);
      Records records =
          switch (name.replaceFirst("\\.gz$", "").replaceFirst(".*\\.", "")) {
            case "csv", "tsv" -> new CsvRecords(file, text, columns);
            case "json" -> json(file, text);
            default -> jsonLines(file, text);
          };
      records.bytesRead = bytes::getCount;
      return records;
    } catch (IOException e) {
      throw unreadable(file, e);
    }
  }

  /** Whether it was saved where 1,500 means one and a half. */
  boolean mayHaveDecimalCommas() {
    return false;
  }

  /** Roughly how much of the file has been read. */
  long bytesRead() {
    return bytesRead.getAsLong();
  }

  /** The next record, or null after the last. */
  abstract @Nullable RawRecord read() throws IOException;

  abstract Closeable input();

  @Override
  protected final @Nullable RawRecord computeNext() {
    try {
      RawRecord record = read();
      if (record == null) {
        close();
        return endOfData();
      }
      return record;
    } catch (IOException e) {
      throw unreadable(file, e);
    } catch (UncheckedIOException e) {
      throw unreadable(file, e.getCause());
    }
  }

  @Override
  public final void close() {
    try {
      input().close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Strict UTF-8, less a byte-order mark. */
  public static BufferedReader text(InputStream in) throws IOException {
    return new BufferedReader(
        new InputStreamReader(
            BOMInputStream.builder().setInputStream(in).get(), UTF_8.newDecoder()));
  }

  /**
   * Reads JSON lines from {@code lines}; messages name {@code file}. Blank lines are no records.
   */
  public static Records jsonLines(Location file, BufferedReader lines) {
    return new Records(file) {
      private long number;

      @Override
      @Nullable RawRecord read() throws IOException {
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
          number++;
          if (!line.isBlank()) {
            try {
              return RawRecord.of(number, Json.parse(line));
            } catch (JsonProcessingException e) {
              return RawRecord.broken(number, e.getOriginalMessage(), line);
            }
          }
        }
        return null;
      }

      @Override
      Closeable input() {
        return lines;
      }
    };
  }

  /**
   * One array of objects, or objects one after another, as {@code datasets} writes a .json file.
   */
  private static Records json(Location file, BufferedReader text) throws IOException {
    JsonParser parser = Json.MAPPER.createParser(text);
    return new Records(file) {
      private long number;

      @Override
      @Nullable RawRecord read() throws IOException {
        JsonToken token = parser.nextToken();
        while (token == JsonToken.END_ARRAY
            || (token == JsonToken.START_ARRAY
                && parser.getParsingContext().getParent().inRoot())) {
          token = parser.nextToken();
        }
        return token == null ? null : RawRecord.of(++number, Json.MAPPER.readTree(parser));
      }

      @Override
      Closeable input() {
        return parser;
      }
    };
  }

  private static Records parquet(Location file) {
    ParquetRows rows = new ParquetRows(file);
    long size = file.size();
    return new Records(file) {
      private long number;

      @Override
      long bytesRead() {
        return Math.round(size * rows.share());
      }

      @Override
      @Nullable RawRecord read() {
        return rows.hasNext() ? RawRecord.of(++number, rows.next()) : null;
      }

      @Override
      Closeable input() {
        return rows;
      }
    };
  }

  private static InputException unreadable(Location file, @Nullable IOException cause) {
    String why = String.valueOf(cause == null ? null : cause.getMessage());
    if (cause instanceof CharacterCodingException) {
      why = "it is not UTF-8. Save it as UTF-8";
    } else if (cause instanceof JsonProcessingException json) {
      why =
          (json.getLocation() == null ? "" : "line " + json.getLocation().getLineNr() + ": ")
              + json.getOriginalMessage();
    }
    return new InputException("%s cannot be read: %s.".formatted(file, why));
  }
}
