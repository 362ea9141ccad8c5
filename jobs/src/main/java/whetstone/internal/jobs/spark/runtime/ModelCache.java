package whetstone.internal.jobs.spark.runtime;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.util.Utils;
import org.jspecify.annotations.Nullable;
import whetstone.internal.storage.fs.Location;

/**
 * The models that a process has fetched, by fingerprint. They lie in Spark's scratch space, which
 * is cleared when the process or its application ends.
 */
final class ModelCache {
  /** A checkpoint and the strong model take turns, as do an encoder and its judge. */
  private static final int MOST = 2;

  private final Map<String, Path> leastRecentFirst = new LinkedHashMap<>(MOST, 1, true);

  synchronized boolean has(String fingerprint) {
    return leastRecentFirst.containsKey(fingerprint);
  }

  /** The copy with this fingerprint, which is {@linkplain #add added} if there is none. */
  synchronized Path get(String fingerprint, Function<Path, String> fetch) {
    return requireNonNull(leastRecentFirst.get(has(fingerprint) ? fingerprint : add(fetch)));
  }

  /** Has {@code fetch} fill an empty folder and give its fingerprint, which is returned. */
  synchronized String add(Function<Path, String> fetch) {
    if (leastRecentFirst.size() == MOST) {
      delete(leastRecentFirst.remove(leastRecentFirst.keySet().iterator().next()));
    }
    SparkConf settings = SparkEnv.get() == null ? new SparkConf() : SparkEnv.get().conf();
    Path copy = Utils.createTempDir(Utils.getLocalDir(settings), "whetstone-model").toPath();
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

  private static void delete(@Nullable Path copy) {
    if (copy != null) {
      Location.of(copy.toString()).delete();
    }
  }
}
