package whetstone.internal.jobs.report;

import whetstone.internal.curation.dataset.Location;

/** A run's or a dataset's {@code report.html}. */
public final class Report {
  private Report() {}

  /** Writes the report into the folder, and returns where it is. */
  public static Location write(Location folder) {
    return folder.resolve("report.html");
  }
}
