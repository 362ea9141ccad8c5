package whetstone.internal.storage.fs;

import java.io.IOException;

/** Moves files and folders within one file system. */
public final class Renames {
  private Renames() {}

  /**
   * Moves {@code from} to {@code to}, which must not exist. Does nothing if there is no {@code
   * from}.
   */
  public static void move(Location from, Location to) {
    if (!from.exists()) {
      return;
    }
    FolderLock.confirm(from);
    from.perform(
        (system, path) -> {
          // Hadoop would move a folder into an existing one, and some file systems replace a file.
          if (system.exists(to.path())
              || !system.mkdirs(to.parent().path())
              || !system.rename(path, to.path())) {
            throw new IOException("it could not be moved to " + to);
          }
          return true;
        });
  }
}
