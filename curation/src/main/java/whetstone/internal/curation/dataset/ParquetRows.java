package whetstone.internal.curation.dataset;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.convert.GroupRecordConverter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.RecordReader;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.InputException;

/** The rows of any Parquet file, ours or a user's, as JSON objects. */
public final class ParquetRows implements Iterator<ObjectNode>, Closeable {
  private final Location file;
  private final ParquetFileReader reader;
  private @Nullable RecordReader<Group> rowGroup;
  private long leftInGroup;
  private long left;

  public ParquetRows(Location file) {
    this.file = file;
    try {
      reader =
          ParquetFileReader.open(
              file.parquetInput(), HadoopReadOptions.builder(Location.HADOOP).build());
    } catch (IOException | RuntimeException e) {
      throw unreadable(e);
    }
    left = reader.getRecordCount();
  }

  @Override
  public boolean hasNext() {
    return left > 0;
  }

  @Override
  public ObjectNode next() {
    return ParquetValues.object(read());
  }

  /** The share of the rows read so far. */
  public double share() {
    return 1 - (double) left / Math.max(1, reader.getRecordCount());
  }

  void skip(long rows) {
    for (long row = 0; row < rows; row++) {
      read();
    }
  }

  private Group read() {
    try {
      while (rowGroup == null || leftInGroup == 0) {
        PageReadStore pages = reader.readNextRowGroup();
        MessageType schema = reader.getFileMetaData().getSchema();
        rowGroup =
            new ColumnIOFactory()
                .getColumnIO(schema)
                .getRecordReader(pages, new GroupRecordConverter(schema));
        leftInGroup = pages.getRowCount();
      }
      left--;
      leftInGroup--;
      return rowGroup.read();
    } catch (IOException | RuntimeException e) {
      throw unreadable(e);
    }
  }

  private InputException unreadable(Exception cause) {
    return new InputException(
        "%s cannot be read as Parquet: %s".formatted(file, cause.getMessage()), cause);
  }

  @Override
  public void close() {
    try {
      reader.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
