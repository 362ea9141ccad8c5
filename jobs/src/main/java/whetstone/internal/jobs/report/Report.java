package whetstone.internal.jobs.report;

import whetstone.internal.curation.InputException;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.jobs.Console;
import whetstone.internal.jobs.recipe.RunFolder;

/** A run's or a dataset's {@code report.html}. */
public final class Report {
  public static final String FILE = Dataset.REPORT;

  private Report() {}

  /** Writes the report into the folder, and returns where it is. */
  public static Location write(Location folder) {
    if (folder.exists() && !RunFolder.isIn(folder) && !Dataset.isIn(folder)) {
      throw new InputException(
          folder
              + " is neither a run nor a finished dataset. Name the --out of run, of train, or of a step such as ingest.");
    }
    Contents contents =
        RunFolder.isIn(folder)
            ? new Contents(RunFolder.open(folder))
            : new Contents(Dataset.open(folder));
    Location file = folder.resolve(FILE);
    file.write(Page.of(contents::json));
    return file;
  }

  /** Ends a run, whose results stand whatever becomes of their report. */
  public static void writeOrWarn(Location run, Console console) {
    try {
      write(run);
    } catch (RuntimeException e) {
      console.note(
          "Warning: the run's results are in %s, but it has no report: %s Then try: whetstone report %s"
              .formatted(run, e instanceof InputException ? e.getMessage() : e + ".", run));
    }
  }
}
