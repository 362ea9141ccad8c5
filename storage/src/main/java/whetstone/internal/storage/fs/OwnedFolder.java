package whetstone.internal.storage.fs;

import java.util.List;
import whetstone.internal.core.InputException;

/** Marks output folders as ours, so that nothing of the user's is ever overwritten. */
public final class OwnedFolder {
  private static final String MARKER = ".whetstone";

  private OwnedFolder() {}

  public static boolean isOurs(Location folder) {
    return folder.resolve(MARKER).exists();
  }

  /** Refuses a folder unless it is new, empty, or was claimed for the same kind of output. */
  public static void check(Location folder, String kind) {
    isMarked(folder, kind);
  }

  /** Checks the folder, and marks it before anything else is written there. */
  public static void claim(Location folder, String kind) {
    if (!isMarked(folder, kind)) {
      try {
        folder.resolve(MARKER).write(kind + "\n");
      } catch (StorageException e) {
        throw unwritable(folder, e);
      }
    }
  }

  static RuntimeException unwritable(Location folder, RuntimeException failure) {
    return StorageException.isTransient(failure)
        ? failure
        : new InputException(
            "%s cannot be written (%s). Name another folder with --out."
                .formatted(folder, failure.getMessage()),
            failure);
  }

  private static boolean isMarked(Location folder, String kind) {
    List<String> names = folder.children();
    if (names.isEmpty() && folder.status().filter(status -> !status.isDirectory()).isPresent()) {
      throw new InputException(folder + " is a file. Name a new or empty folder with --out.");
    }
    String owner = names.contains(MARKER) ? folder.resolve(MARKER).read().strip() : "";
    if (!owner.isEmpty() && !owner.equals(kind)) {
      throw new InputException(
          "%s holds the output of %s, which %s would overwrite. Name another folder with --out."
              .formatted(folder, owner, kind));
    }
    List<String> others =
        names.stream().filter(name -> !name.equals(MARKER) && !Location.isTransient(name)).toList();
    if (owner.isEmpty() && !others.isEmpty()) {
      throw new InputException(
          "%s holds files that Whetstone did not write (such as %s). Name a new or empty folder with --out."
              .formatted(folder, others.get(0)));
    }
    return !owner.isEmpty();
  }
}
