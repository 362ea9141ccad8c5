package whetstone.internal.jobs.spark.runtime;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.ObjectUtils;
import org.apache.spark.SparkConf;
import org.jspecify.annotations.Nullable;
import whetstone.internal.storage.fs.Location;

/**
 * Holds the last two models that this process fetched, by fingerprint. The copies are in Spark's
 * scratch space, and are deleted when the process ends.
 */
final class ModelCache {
  /** Two, because a checkpoint alternates with the strong model, and an encoder with its judge. */
  private static final int CAPACITY = 2;

  private final Map<String, Path> leastRecentFirst = new LinkedHashMap<>(CAPACITY, 1, true);

  private final Supplier<Path> root = Suppliers.memoize(ModelCache::createRoot);

  synchronized boolean has(String fingerprint) {
    return leastRecentFirst.containsKey(fingerprint);
  }

  /** The copy with this fingerprint, which is {@linkplain #add added} if there is none. */
  synchronized Path get(String fingerprint, Function<Path, String> fetch) {
    return requireNonNull(leastRecentFirst.get(has(fingerprint) ? fingerprint : add(fetch)));
  }

  /**
   * Adds a copy and returns its fingerprint. {@code fetch} fills an empty folder and computes it.
   */
  synchronized String add(Function<Path, String> fetch) {
    if (leastRecentFirst.size() == CAPACITY) {
      delete(leastRecentFirst.remove(leastRecentFirst.keySet().iterator().next()));
    }
    Path copy = root.get().resolve("whetstone-model-" + UUID.randomUUID());
    copy.toFile().mkdirs();
    Path spare = copy;
    try {
      String fingerprint = fetch.apply(copy);
      // An earlier copy stays, since it may be in use.
      spare = leastRecentFirst.putIfAbsent(fingerprint, copy) == null ? null : copy;
      return fingerprint;
    } finally {
      delete(spare);
    }
  }

  /** Makes a folder in the first usable scratch folder, and has it deleted when the JVM exits. */
  private static Path createRoot() {
    IOException failure = new IOException("No folder is named.");
    for (String scratch : Splitter.onPattern("[,:]").omitEmptyStrings().split(scratchFolders())) {
      try {
        FileUtils.forceMkdir(new File(scratch));
        Path root = Files.createTempDirectory(Path.of(scratch).toAbsolutePath(), "whetstone-");
        Runtime.getRuntime()
            .addShutdownHook(new Thread(() -> FileUtils.deleteQuietly(root.toFile())));
        return root;
      } catch (IOException e) {
        failure = e;
      }
    }
    throw new UncheckedIOException(
        "Cannot write in Spark's scratch folder " + scratchFolders(), failure);
  }

  /** Spark's own order: YARN's folders, a standalone worker's, and then the user's settings. */
  private static String scratchFolders() {
    return ObjectUtils.firstNonNull(
        System.getenv("CONTAINER_ID") == null ? null : System.getenv("LOCAL_DIRS"),
        System.getenv("SPARK_EXECUTOR_DIRS"),
        System.getenv("SPARK_LOCAL_DIRS"),
        DriverRpcPlugin.executorConf()
            .orElseGet(SparkConf::new)
            .get("spark.local.dir", System.getProperty("java.io.tmpdir")));
  }

  private static void delete(@Nullable Path copy) {
    if (copy != null) {
      Location.of(copy.toString()).delete();
    }
  }
}
