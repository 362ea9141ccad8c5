package whetstone.internal.storage.fs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Locks a local folder through the operating system's lock on a file in it, which ends with its
 * process. POSIX also ends it when the process closes any descriptor of that file, so nothing else
 * may open it.
 */
final class OsLock implements AutoCloseable {
  static final String FILE = ".whetstone.lock";

  /** The holders of this process's locks by file key, which is the same through every link. */
  private static final Map<Object, String> HOLDERS = new HashMap<>();

  private final Path path;
  private final Object key;
  private final RandomAccessFile file;

  private OsLock(Path path, Object key, RandomAccessFile file) {
    this.path = path;
    this.key = key;
    this.file = file;
  }

  /** Empty if the file system has no locks. */
  static synchronized Optional<OsLock> take(Location folder, String holder) {
    Path path = Path.of(folder.address(), FILE);
    try {
      Files.createDirectories(path.getParent());
      for (int refusals = 0; ; ) {
        Object key = keyUnlessOurs(folder);
        RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw");
        boolean locked;
        try {
          locked = file.getChannel().tryLock() != null;
        } catch (IOException unsupported) {
          try (file) {
            // A holder's name in the file shows that locks do work here for other processes.
            if (file.length() > 0) {
              throw unsupported;
            }
          }
          Files.deleteIfExists(path);
          return Optional.empty();
        }
        // A holder deletes the file as it leaves, and a lock on a deleted file keeps nobody out.
        if (locked && key != null && key.equals(key(path))) {
          HOLDERS.put(key, holder);
          writeHolder(file, holder);
          return Optional.of(new OsLock(path, key, file));
        }
        try (file) {
          // The other process may only be checking the lock, or may not have written its name yet.
          if (!locked && ++refusals == 4) {
            throw FolderLock.inUse(folder, holder(file));
          }
        }
        if (!locked) {
          Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(50));
        }
      }
    } catch (IOException e) {
      throw OwnedFolder.unwritable(folder, StorageException.of(folder, e));
    }
  }

  static synchronized void requireFree(Location folder) {
    try {
      if (keyUnlessOurs(folder) != null) {
        try (RandomAccessFile file = new RandomAccessFile(folder.resolve(FILE).address(), "r")) {
          if (file.getChannel().tryLock(0, Long.MAX_VALUE, true) == null) {
            throw FolderLock.inUse(folder, holder(file));
          }
        }
      }
    } catch (FileNotFoundException released) {
      // Its holder has just left.
    } catch (IOException e) {
      throw StorageException.of(folder.resolve(FILE), e);
    }
  }

  private static @Nullable Object keyUnlessOurs(Location folder) throws IOException {
    Object key = key(Path.of(folder.address(), FILE));
    String holder = HOLDERS.get(key);
    if (holder != null) {
      throw FolderLock.inUse(folder, holder);
    }
    return key;
  }

  private static @Nullable Object key(Path path) throws IOException {
    try {
      return requireNonNullElse(
          Files.readAttributes(path, BasicFileAttributes.class).fileKey(), path);
    } catch (NoSuchFileException absent) {
      return null;
    }
  }

  private static void writeHolder(RandomAccessFile file, String holder) {
    try {
      file.setLength(0);
      file.write((holder + "\n").getBytes(UTF_8));
    } catch (IOException full) {
      // The lock works without the name, and the command may be about to free some space.
    }
  }

  private static String holder(RandomAccessFile file) throws IOException {
    byte[] bytes = new byte[1024];
    return new String(bytes, 0, Math.max(0, file.read(bytes)), UTF_8);
  }

  @Override
  public void close() {
    synchronized (OsLock.class) {
      HOLDERS.remove(key);
      try (file) {
        if (key.equals(key(path))) {
          Files.delete(path);
        }
      } catch (IOException left) {
        // A file without a lock keeps nobody out.
      }
    }
  }
}
