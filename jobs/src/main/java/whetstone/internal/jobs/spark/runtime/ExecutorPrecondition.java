package whetstone.internal.jobs.spark.runtime;

import java.io.File;
import java.io.Serializable;
import java.util.Map;
import whetstone.internal.core.InputException;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.verify.Verifiers;

/**
 * A condition that an executor must meet before it runs any task of a job, such as seeing the same
 * input file as the driver. Spark never checks that a path is the same file on every machine.
 */
sealed interface ExecutorPrecondition extends Serializable {
  String REMEDY =
      "Put it on storage that the driver and every executor share: s3a://, hdfs://, or a mount at the same path.";

  /** Throws if this process does not meet the condition. {@code executor} names it in the error. */
  void check(String executor);

  /** Requires a local file to exist, with the same content as on the driver. */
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

  /** Requires a folder to be shared with the driver, which has just written {@code token} in it. */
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

  /** Requires the driver's plug-in wherever one replaces a built-in verifier. */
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
