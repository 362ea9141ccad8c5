package whetstone.internal.storage.fs;

import com.google.common.base.Throwables;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.UnsupportedFileSystemException;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.VersionInfo;
import org.apache.hadoop.util.functional.FutureIO;
import whetstone.internal.core.InputException;

/**
 * Opens and caches this process's connection to each file system. They are kept apart from Hadoop's
 * shared ones, which Spark may have opened with other settings.
 */
final class FileSystems {
  private static final FileSystem LOCAL = local();
  private static final Map<URI, FileSystem> REMOTE = new ConcurrentHashMap<>();

  private FileSystems() {}

  static FileSystem of(Location location) {
    return location.isLocal()
        ? LOCAL
        : REMOTE.computeIfAbsent(
            location.path().toUri().resolve("/"), root -> connect(root, location));
  }

  /** Opens the very version that {@code status} describes, without asking for it again. */
  static FSDataInputStream open(FileSystem system, FileStatus status) throws IOException {
    return FutureIO.awaitFuture(system.openFile(status.getPath()).withFileStatus(status).build());
  }

  private static FileSystem connect(URI root, Location first) {
    if (root.getScheme().equals("s3a") && root.getHost() == null) {
      throw new InputException(
          "%s: a bucket's name has only letters, digits, dots and hyphens.".formatted(first));
    }
    Configuration settings = HadoopSettings.load();
    // A mount table may lead to local folders. Object stores need Hadoop's own for their buffers.
    if (root.getScheme().equals("viewfs")) {
      settings.set("fs.file.impl", PlainFiles.class.getName());
      settings.setBoolean("fs.file.impl.disable.cache", true);
    }
    try {
      if (root.getScheme().equals("s3a")) {
        probe(root, first, new Configuration(settings));
      }
      return FileSystem.newInstance(root, settings);
    } catch (UnsupportedFileSystemException e) {
      throw noDriver(first, e);
    } catch (IOException e) {
      throw root.getScheme().equals("s3n") ? noDriver(first, e) : StorageException.of(first, e);
    } catch (RuntimeException | NoClassDefFoundError e) {
      if (e instanceof NoClassDefFoundError || e.getCause() instanceof ClassNotFoundException) {
        throw noDriver(first, e);
      }
      throw new InputException(
          "%s cannot be opened with these settings: %s".formatted(first, e.getMessage()), e);
    }
  }

  /** Makes a first request with few retries, since S3A's minutes of them would hide a typo. */
  private static void probe(URI root, Location first, Configuration settings) throws IOException {
    settings.set("fs.s3a.attempts.maximum", "2");
    settings.set("fs.s3a.retry.limit", "1");
    settings.set("fs.s3a.connection.establish.timeout", "3s");
    settings.set("fs.s3a.connection.timeout", "10s");
    try (FileSystem probing = FileSystem.newInstance(root, settings)) {
      probing.exists(first.path());
    }
  }

  private static InputException noDriver(Location location, Throwable cause) {
    String address = location.address();
    URI root = location.path().toUri();
    if (address.matches("(?i)s3n?://.*")) {
      return new InputException(
          "Hadoop reads S3 through s3a://. Write s3a://%s in place of %s."
              .formatted(root.getAuthority(), root.getScheme() + "://" + root.getAuthority()),
          cause);
    }
    if (address.startsWith("s3a:")) {
      return new InputException(
          "%s needs Hadoop's S3 driver and the AWS SDK, and a class is missing (%s). Give spark-submit --packages org.apache.hadoop:hadoop-aws:%s, or their jars with --jars."
              .formatted(
                  address, Throwables.getRootCause(cause).getMessage(), VersionInfo.getVersion()),
          cause);
    }
    return new InputException(
        "%s is on a file system that Hadoop has no driver for here.".formatted(address), cause);
  }

  private static FileSystem local() {
    try {
      FileSystem local = new PlainFiles();
      local.initialize(URI.create("file:///"), ParquetFiles.SETTINGS);
      return local;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Local files, without Hadoop's {@code .crc} files and its {@code chmod} process for each. */
  public static final class PlainFiles extends RawLocalFileSystem {
    @Override
    public void setPermission(Path path, FsPermission permission) {}
  }
}
