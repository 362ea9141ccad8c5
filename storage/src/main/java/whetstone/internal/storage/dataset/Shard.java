package whetstone.internal.storage.dataset;

import java.io.Serializable;
import java.util.List;
import whetstone.internal.core.InputException;
import whetstone.internal.storage.fs.Location;

/**
 * One Parquet file of a dataset.
 *
 * @param path relative to the dataset's folder
 * @param checksum the first 128 bits of its SHA-256
 */
public record Shard(String path, long rows, String checksum) implements Serializable {
  static long rows(List<Shard> shards) {
    return shards.stream().mapToLong(Shard::rows).sum();
  }

  /** The shard's file in {@code folder}. Refuses one that is missing or has another checksum. */
  Location verifiedFile(Location folder) {
    Location file = folder.resolve(path);
    boolean there = file.exists();
    if (!there || !file.checksum().equals(checksum)) {
      throw new InputException(
          "%s %s. Restore it, or delete %s and rerun the step that wrote it."
              .formatted(
                  file,
                  there
                      ? "differs from its checksum, so it was cut short or altered"
                      : "is missing",
                  folder.resolve(Manifest.FILE)));
    }
    return file;
  }
}
