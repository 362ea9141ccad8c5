package whetstone.internal.storage.fs;

import static java.util.Objects.requireNonNullElse;

import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.UUID;
import org.apache.commons.io.output.ProxyOutputStream;
import org.apache.hadoop.fs.CommonPathCapabilities;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Options;
import org.jspecify.annotations.Nullable;

/**
 * Writes a file that readers see only once it is published. On an object store it is an upload
 * under its own name, which appears whole when it is completed. Elsewhere it is a hidden file,
 * which is renamed over the old one. Closing it unpublished leaves nothing behind.
 */
public final class AtomicFileWriter implements AutoCloseable {
  private static final String SUFFIX = ".partial";

  private final Location file;

  /** The hidden file that is renamed; null for an upload. */
  private final @Nullable Location temporary;

  private final OutputStream out;
  private boolean published;

  public AtomicFileWriter(Location file) {
    this.file = file;
    boolean upload =
        file.perform(
            (system, path) ->
                system.hasPathCapability(path, CommonPathCapabilities.ABORTABLE_STREAM));
    temporary = upload ? null : file.parent().resolve("." + UUID.randomUUID() + SUFFIX);
    try {
      out = create(requireNonNullElse(temporary, file));
    } catch (IOException e) {
      throw StorageException.of(file, e);
    }
  }

  public static boolean isName(String name) {
    return name.startsWith(".") && name.endsWith(SUFFIX);
  }

  /** Closing the stream publishes nothing, since writers close theirs after a failure too. */
  public OutputStream stream() {
    return new ProxyOutputStream(out) {
      @Override
      protected void handleIOException(IOException e) {
        throw StorageException.of(file, e);
      }

      @Override
      public void flush() {}

      @Override
      public void close() {}
    };
  }

  public void publish() {
    FolderLock.confirm(file);
    published =
        file.perform(
            (system, path) -> {
              out.close();
              if (temporary != null && file.isLocal()) {
                Files.move(local(temporary), local(file), StandardCopyOption.ATOMIC_MOVE);
              } else if (temporary != null && !system.rename(temporary.path(), path)) {
                FileUtil.rename(system, temporary.path(), path, Options.Rename.OVERWRITE);
              }
              return true;
            });
  }

  @Override
  public void close() {
    if (published) {
      return;
    }
    if (temporary == null) {
      ((FSDataOutputStream) out).abort();
      return;
    }
    try (out) {
      FileSystems.of(temporary).delete(temporary.path(), false);
    } catch (IOException again) {
      // The failure that abandoned the file is the one to report.
    }
  }

  private static OutputStream create(Location file) throws IOException {
    if (!file.isLocal()) {
      return FileSystems.of(file).create(file.path(), true);
    }
    // Hadoop's local stream turns a full disk into an Error, which would end an executor.
    Files.createDirectories(local(file).getParent());
    return new BufferedOutputStream(new FileOutputStream(file.address()), 1 << 16);
  }

  private static Path local(Location file) {
    return Path.of(file.address());
  }
}
