package whetstone.internal.curation.dataset;

import java.io.IOException;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.hadoop.ParquetFileReader;

/** What a Parquet file says of itself, without any row being read. */
public final class ParquetFooter {
  private ParquetFooter() {}

  public static long rows(Location file) throws IOException {
    try (ParquetFileReader reader =
        ParquetFileReader.open(
            ParquetFiles.input(file), HadoopReadOptions.builder(ParquetFiles.SETTINGS).build())) {
      return reader.getRecordCount();
    }
  }
}
