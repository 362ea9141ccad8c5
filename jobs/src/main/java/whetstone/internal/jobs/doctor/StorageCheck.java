package whetstone.internal.jobs.doctor;

import static whetstone.internal.jobs.doctor.Finding.Status.BROKEN;
import static whetstone.internal.jobs.doctor.Finding.Status.LIMITED;
import static whetstone.internal.jobs.doctor.Finding.Status.OK;

import java.io.File;
import java.util.UUID;
import whetstone.internal.core.InputException;
import whetstone.internal.storage.fs.FolderLock;
import whetstone.internal.storage.fs.Location;

/** Writes, locks and reads in a folder as a run would, and leaves it as it was. */
final class StorageCheck {
  private static final long LITTLE_BYTES = 1_000_000_000L;
  private static final FolderLock.Listener SILENT_LISTENER =
      new FolderLock.Listener() {
        @Override
        public void waiting(String note) {}

        @Override
        public void lost() {}
      };

  private StorageCheck() {}

  static Finding run(Location folder) {
    // A folder that a run would make is tried in the nearest one that exists.
    Location existing = folder;
    while (existing.isLocal() && !existing.exists()) {
      existing = existing.parent();
    }
    if (existing.exists() && !existing.isFolder()) {
      return Finding.of(BROKEN, "%s is a file. Name a folder.", existing.address());
    }
    Location trial = existing.resolve("whetstone-doctor-" + UUID.randomUUID());
    Location file = trial.resolve("trial");
    try {
      file.write(trial.name());
    } catch (RuntimeException e) {
      if (trial.isLocal() && trial.exists()) {
        trial.delete();
      }
      return Finding.of(
          BROKEN,
          "%s cannot be written. Check its permissions and room, or use another folder. %s",
          folder.address(),
          Doctor.explain(e));
    }
    try (FolderLock lock = FolderLock.take(trial, "doctor", SILENT_LISTENER)) {
      lock.confirm();
      if (!file.read().equals(trial.name())) {
        return Finding.of(
            BROKEN, "%s did not give back what was written. Use another.", folder.address());
      }
    } catch (InputException e) {
      // The write worked, so this is a command that holds a folder above the trial's.
      return Finding.of(LIMITED, "%s", Doctor.explain(e));
    } finally {
      trial.delete();
    }
    if (!folder.isLocal()) {
      return Finding.of(OK, "%s can be written and locked.", folder.address());
    }
    long free = new File(existing.address()).getUsableSpace();
    return Finding.of(
            free < LITTLE_BYTES ? LIMITED : OK,
            "%s can be written and locked, and has %.1f GB free.%s",
            folder.address(),
            free / 1e9,
            free < LITTLE_BYTES ? " Free some before a run." : "")
        .with("free_bytes", free);
  }
}
