package whetstone.internal.storage.dataset;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Consumer;
import org.apache.hadoop.fs.FileStatus;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.storage.fs.StorageException;

/**
 * Stores rollouts in a folder, with a {@link RolloutPartition} for each policy and its settings.
 * Files are only added to it, and never changed.
 */
public record RolloutStore(Location folder) {
  /** The folder of the store that an estimate keeps within its output, if it is given no other. */
  public static final String WITHIN_ESTIMATE = "rollouts";

  private static final int FORMAT_VERSION = 1;
  private static final String FILE = "store.json";

  /** Refuses a folder unless it is new, empty, or a store that this release can read. */
  public RolloutStore check() {
    Location file = folder.resolve(FILE);
    if (folder.exists() && !folder.isFolder()) {
      throw new InputException(folder + " is a file. Name a folder as the store.");
    }
    // Listed first: another command may be making the store, and writes this file before the rest.
    List<String> names = folder.children().stream().filter(name -> !name.startsWith(".")).toList();
    if (names.isEmpty()) {
      return this;
    }
    if (!file.exists()) {
      throw new InputException(
          "%s is not a store of rollouts: it holds %s and no %s. Name a store, or a new or empty folder."
              .formatted(folder, names.get(0), FILE));
    }
    try {
      JsonNode version = Json.parse(file.read()).path("format_version");
      if (version.asInt() > FORMAT_VERSION) {
        throw new InputException(
            "%s has format version %s. Upgrade Whetstone to read it.".formatted(file, version));
      }
    } catch (JsonProcessingException e) {
      throw new InputException(file + " is damaged. Restore it, or name another store.", e);
    }
    return this;
  }

  /** The partition for the policy and settings in {@code description}, created if it is new. */
  public RolloutPartition begin(ObjectNode description) {
    RolloutPartition partition = partition(Hashes.hex(description));
    try {
      writeIfAbsent(folder.resolve(FILE), Json.object().put("format_version", FORMAT_VERSION));
      writeIfAbsent(partition.folder().resolve("series.json"), description);
    } catch (UncheckedIOException e) {
      if (StorageException.isTransient(e)) {
        throw e;
      }
      throw new InputException(
          "%s cannot be written (%s). Name another store.".formatted(folder, e.getMessage()), e);
    }
    return partition;
  }

  /**
   * Finds the files in an estimate's own store that were damaged after it finished. It reads only
   * those that are newer than the manifest, since a store can be far larger than its dataset.
   */
  public static void checkOwn(Dataset estimate, Consumer<Location> damaged) {
    RolloutStore store = new RolloutStore(estimate.folder().resolve(WITHIN_ESTIMATE));
    long finished =
        estimate.folder().resolve(Manifest.FILE).status().orElseThrow().getModificationTime();
    for (FileStatus child : store.folder.listing()) {
      if (child.isDirectory()) {
        store.partition(child.getPath().getName()).checkSince(finished, damaged);
      }
    }
  }

  /** The warning about a damaged file that readers skip. */
  public static String warning(Object damaged) {
    return "%s was cut short or altered, and its rollouts are passed over. Restore it; or delete it and the estimate's manifest.json, and rerun the estimate to replace them."
        .formatted(damaged);
  }

  public RolloutPartition partition(String name) {
    return new RolloutPartition(folder.resolve(name));
  }

  private static void writeIfAbsent(Location file, JsonNode content) {
    if (!file.exists()) {
      file.write(content.toPrettyString() + "\n");
    }
  }
}
