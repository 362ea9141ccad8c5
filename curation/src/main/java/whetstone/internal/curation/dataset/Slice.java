package whetstone.internal.curation.dataset;

import com.google.common.collect.AbstractIterator;
import java.io.Serializable;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Row;

/** Rows {@code from} up to {@code to} of a shard: what one task reads. */
public record Slice(Location folder, Shard shard, long from, long to) implements Serializable {
  /** Checks the shard, and reads it lazily. The file closes after the slice's last row. */
  public Iterator<Row> rows() {
    Location file = folder.resolve(shard.path());
    if (!file.exists() || !file.checksum().equals(shard.checksum())) {
      throw new InputException(
          "%s is missing or differs from its checksum. Delete %s and rerun its step."
              .formatted(file, folder.resolve(Manifest.FILE)));
    }
    ParquetRows rows = new ParquetRows(file);
    rows.skip(from);
    return new AbstractIterator<>() {
      private long position = from;

      @Override
      protected @Nullable Row computeNext() {
        if (position++ < to) {
          return Row.of(rows.next());
        }
        rows.close();
        return endOfData();
      }
    };
  }
}
