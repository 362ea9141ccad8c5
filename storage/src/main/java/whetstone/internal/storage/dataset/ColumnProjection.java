package whetstone.internal.storage.dataset;

import java.util.Set;
import whetstone.internal.core.Row;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.storage.fs.ParquetFiles;

/** Some columns of a dataset, for a search. The other fields of its rows are empty. */
public record ColumnProjection(Dataset dataset, Set<String> columns) {
  /**
   * Unlike a {@link ShardSlice}, it does not check the checksum, which would take the whole file.
   */
  public ParquetRows<Row> open(Shard shard) {
    Location file = dataset.folder().resolve(shard.path());
    return new ParquetRows<>(
        file,
        ParquetFiles.input(file),
        stored ->
            DatasetSchema.only(
                DatasetSchema.DROPPED,
                name -> columns.contains(name) && stored.containsField(name)),
        RowDecoder::new);
  }
}
