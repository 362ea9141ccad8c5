package whetstone.internal.curation.source;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import whetstone.internal.storage.dataset.ParquetRows;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.storage.hub.HubAddress;

/** Reads the rows of a user's Parquet file as JSON objects. */
final class ParquetRecordReader extends RecordReader {
  private final ParquetRows<ObjectNode> rows;
  private final long size;
  private long number;

  ParquetRecordReader(Location file) throws IOException {
    super(file);
    // Parquet's reader would blame the file for a download that fails or is refused.
    if (HubAddress.matches(file)) {
      file.open().close();
    }
    rows = ParquetRows.asJson(file);
    closer.register(rows);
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
}
