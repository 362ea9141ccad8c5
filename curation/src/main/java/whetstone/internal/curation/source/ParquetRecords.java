package whetstone.internal.curation.source;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.Closeable;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.dataset.Location;
import whetstone.internal.curation.dataset.ParquetRows;

/** A user's Parquet file. */
final class ParquetRecords extends Records {
  private final ParquetRows<ObjectNode> rows;
  private final long size;
  private long number;

  ParquetRecords(Location file) {
    super(file);
    rows = ParquetRows.asJson(file);
    size = file.size();
  }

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
}
