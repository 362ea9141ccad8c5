package whetstone.internal.storage.fs;

import java.io.IOException;

/** Moves files and folders within one file system. */
public final class Renames {
  private Renames() {}

  /**
   * Whether it is a file, or a folder with one. Some object stores go on listing an emptied folder.
   */
  public static boolean holdsData(Location place) {
    return place.isFolder()
        ? place.children().stream().map(place::resolve).anyMatch(Renames::holdsData)
        : place.exists();
  }

  /**
   * Moves {@code from} to {@code to}, which must hold no data. Does nothing if there is none in
   * {@code from}.
   */
  public static void move(Location from, Location to) {
    if (!holdsData(from)) {
      return;
    }
    if (to.isFolder() && !holdsData(to)) {
      from.children().forEach(name -> move(from.resolve(name), to.resolve(name)));
      from.delete();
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
