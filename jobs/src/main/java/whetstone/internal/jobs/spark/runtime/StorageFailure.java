package whetstone.internal.jobs.spark.runtime;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import java.util.Optional;
import java.util.regex.Pattern;
import whetstone.internal.core.InputException;
import whetstone.internal.storage.fs.StorageException;

/** Finds the failure of a disk or a store in whatever Spark and the libraries wrap it in. */
public final class StorageFailure {
  private static final Pattern SPARK_SCRATCH =
      Pattern.compile("org\\.apache\\.spark\\.(storage|shuffle|util\\.collection)\\.|blockmgr-");

  private StorageFailure() {}

  /** One line that says what failed and what to do, unless {@code failure} is of another kind. */
  public static Optional<String> explain(Throwable failure) {
    for (Throwable cause : Throwables.getCausalChain(failure)) {
      if (cause instanceof StorageException) {
        return Optional.ofNullable(cause.getMessage());
      }
      if (cause instanceof InputException && !StorageException.isFullDisk(cause)) {
        return Optional.empty();
      }
    }
    return StorageException.isFullDisk(failure)
        ? Optional.of(fullDisk(Throwables.getStackTraceAsString(failure)))
        : Optional.empty();
  }

  private static String fullDisk(String trace) {
    String temporary = System.getProperty("java.io.tmpdir");
    if (SPARK_SCRATCH.matcher(trace).find()) {
      return "The disk of Spark's scratch folder is full (%s here; workers may have their own). Free some space or name another with SPARK_LOCAL_DIRS, and %s"
          .formatted(
              requireNonNullElse(
                  System.getenv("SPARK_LOCAL_DIRS"),
                  System.getProperty("spark.local.dir", temporary)),
              StorageException.RESUME);
    }
    return "A disk is full: that of the output, or of %s. Free some space, and %s"
        .formatted(temporary, StorageException.RESUME);
  }
}
