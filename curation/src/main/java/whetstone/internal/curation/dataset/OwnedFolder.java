package whetstone.internal.curation.dataset;

import java.io.UncheckedIOException;
import java.util.List;
import whetstone.internal.curation.InputException;

/** Marks output folders as ours, so that nothing of the user's is ever overwritten. */
public final class OwnedFolder {
  private static final String MARKER = ".whetstone";

  private OwnedFolder() {}

  public static boolean isOurs(Location folder) {
    return folder.resolve(MARKER).exists();
  }

  /** Refuses a folder unless it is new, empty, or was claimed for the same kind of output. */
  public static void check(Location folder, String kind) {
    Location marker = folder.resolve(MARKER);
    if (folder.exists() && !folder.isFolder()) {
      throw new InputException(folder + " is a file. Name a new or empty folder with --out.");
    }
    String owner = marker.exists() ? marker.read().strip() : "";
    if (!owner.isEmpty() && !owner.equals(kind)) {
      throw new InputException(
          "%s holds the output of %s, which %s would overwrite. Name another folder with --out."
              .formatted(folder, owner, kind));
    }
    List<String> others = folder.children().stream().filter(name -> !name.equals(MARKER)).toList();
    if (owner.isEmpty() && !others.isEmpty()) {
      throw new InputException(
          "%s holds files that Whetstone did not write (such as %s). Name a new or empty folder with --out."
              .formatted(folder, others.get(0)));
    }
  }

  /** Checks the folder, and marks it before anything else is written there. */
  public static void claim(Location folder, String kind) {
    check(folder, kind);
    try {
      if (!folder.resolve(MARKER).exists() || folder.resolve(MARKER).size() == 0) {
        folder.resolve(MARKER).write(kind + "\n");
      }
    } catch (UncheckedIOException e) {
      throw new InputException(
          "%s cannot be written (%s). Name another folder with --out."
              .formatted(folder, e.getMessage()),
          e);
    }
  }
}
