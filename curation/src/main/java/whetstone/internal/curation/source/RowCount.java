package whetstone.internal.curation.source;

import com.google.common.collect.Streams;
import java.io.IOException;
import java.util.Locale;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.storage.fs.ParquetFiles;

/** A number of rows, which is an upper bound unless it is {@code exact}. */
public record RowCount(long most, boolean exact) {
  /** A larger JSONL file is counted by lines without parsing, so blank lines count as rows. */
  private static final long MAX_PARSED_BYTES = 16 << 20;

  public static RowCount exactly(long rows) {
    return new RowCount(rows, true);
  }

  public static RowCount upTo(long rows) {
    return new RowCount(rows, false);
  }

  /** The rows that ingest would read, kept or dropped. */
  public static RowCount of(SourceFile part) {
    Location file = part.file();
    FileFormat format = FileFormat.of(file);
    try {
      if (format == FileFormat.PARQUET) {
        return exactly(ParquetFiles.rows(file));
      }
      if (file.size() > MAX_PARSED_BYTES && FileSplit.isPlainLines(file)) {
        long lines = FileSplit.whole(file).countLines();
        // A single line may hold a whole table.
        if (lines > 1) {
          return upTo(lines);
        }
      }
    } catch (IOException e) {
      throw RecordReader.unreadable(file, e);
    }
    try (RecordReader records = RecordReader.open(file, part.source().columns())) {
      return exactly(Streams.stream(records).count());
    }
  }

  public RowCount plus(RowCount more) {
    return new RowCount(most + more.most, exact && more.exact);
  }

  public RowCount limit(long limit) {
    return new RowCount(Math.min(most, limit), exact);
  }

  @Override
  public String toString() {
    return String.format(Locale.ROOT, exact ? "%,d" : "up to %,d", most);
  }
}
