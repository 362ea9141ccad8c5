package whetstone.internal.curation.dataset;

import java.util.Set;
import whetstone.internal.curation.Row;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.curation.storage.ParquetFiles;

/** Some columns of a dataset, for a search. The other fields of its rows are empty. */
public record Projection(Dataset dataset, Set<String> columns) {
  /** Unlike a {@link Slice}, it does not check the checksum, which would take the whole file. */
  public ParquetRows<Row> open(Shard shard) {
    Location file = dataset.folder().resolve(shard.path());
    return new ParquetRows<>(
        file,
        ParquetFiles.input(file),
        stored ->
            Columns.only(
                Columns.DROPPED, name -> columns.contains(name) && stored.containsField(name)),
        RowDecoder::new);
  }
}
