package whetstone.internal.jobs.spark.runtime;

import java.io.File;
import java.io.Serializable;
import java.util.Map;
import whetstone.internal.core.InputException;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.verify.Verifiers;

/**
 * Something that is true on the driver, and must be on an executor before it does any of a job. A
 * path means the same everywhere only if the machines share it, which Spark never checks.
 */
sealed interface ExecutorPrecondition extends Serializable {
  String REMEDY =
      "Put it on storage that the driver and every executor share: s3a://, hdfs://, or a mount at the same path.";

  /** Refuses, if it is false here. {@code executor} says where that is. */
  void check(String executor);

  /** A local file is there, with the driver's content. */
  record SameFile(Location file, long size, long modified, String checksum)
      implements ExecutorPrecondition {
    static SameFile of(Location file, String checksum) {
      File local = new File(file.address());
      return new SameFile(file, local.length(), local.lastModified(), checksum);
    }

    @Override
    public void check(String executor) {
      if (!new File(file.address()).canRead()) {
        throw new InputException(
            "%s cannot see %s. %s".formatted(executor, file.address(), REMEDY));
      }
      // A shared file has one time on all machines. Only a copy needs to be read.
      if (!equals(of(file, checksum)) && !file.checksum().equals(checksum)) {
        throw new InputException(
            "%s has another %s than the driver. %s".formatted(executor, file.address(), REMEDY));
      }
    }
  }

  /** A folder is the driver's own, since it holds a file that the driver has only just made. */
  record Shared(Location token) implements ExecutorPrecondition {
    @Override
    public void check(String executor) {
      if (!token.exists()) {
        throw new InputException(
            "%s cannot see the driver's output folder %s, so what it wrote would be lost. %s"
                .formatted(executor, token.parent().address(), REMEDY));
      }
    }
  }

  /**
   * A plug-in that replaces a built-in verifier does so here too. A missing one fails by itself.
   */
  record SameVerifiers(Map<String, String> identities) implements ExecutorPrecondition {
    @Override
    public void check(String executor) {
      Verifiers.identities()
          .forEach(
              (name, own) -> {
                if (!identities.getOrDefault(name, own).equals(own)) {
                  throw new InputException(
                      "%s has %s as the verifier %s, but the driver has %s. Give plug-ins to both with spark-submit --jars."
                          .formatted(executor, own, name, identities.get(name)));
                }
              });
    }
  }
}
