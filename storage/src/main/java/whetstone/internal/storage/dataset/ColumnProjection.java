package whetstone.internal.storage.dataset;

import java.util.Set;
import whetstone.internal.core.Row;

/** Reads only some columns of a dataset, for a search. The rows' other fields are empty. */
public record ColumnProjection(Dataset dataset, Set<String> columns) {
  /** Unlike a {@link ShardSlice}, it skips the checksum, which would take the whole file. */
  public ParquetRows<Row> open(Shard shard) {
    return ParquetRows.ofShard(dataset.folder().resolve(shard.path()), columns::contains);
  }
}
