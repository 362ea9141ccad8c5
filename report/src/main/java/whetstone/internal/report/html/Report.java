package whetstone.internal.report.html;

import whetstone.internal.core.Console;
import whetstone.internal.core.InputException;
import whetstone.internal.report.run.RunFolder;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.fs.Location;

/** Writes the {@code report.html} of a run or a dataset. */
public final class Report {
  public static final String FILE = Dataset.REPORT;

  private Report() {}

  /** Writes the report into the folder, and returns where it is. */
  public static Location write(Location folder, RunFolder.Layout layout) {
    if (folder.exists() && !RunFolder.isIn(folder) && !Dataset.isIn(folder)) {
      throw new InputException(
          folder
              + " is neither a run nor a finished dataset. Name the --out of run, of train, or of a step such as ingest.");
    }
    ReportData contents =
        RunFolder.isIn(folder)
            ? new ReportData(RunFolder.open(folder, layout))
            : new ReportData(Dataset.open(folder));
    Location file = folder.resolve(FILE);
    file.write(HtmlPage.of(contents::json));
    return file;
  }

  /**
   * Writes a finished run's report. A failure is only a warning, since the results are unaffected.
   */
  public static void writeOrWarn(Location run, RunFolder.Layout layout, Console console) {
    try {
      write(run, layout);
    } catch (RuntimeException e) {
      console.note(
          "Warning: the run's results are in %s, but it has no report: %s Then try: whetstone report %s"
              .formatted(run, e instanceof InputException ? e.getMessage() : e + ".", run));
    }
  }
}
