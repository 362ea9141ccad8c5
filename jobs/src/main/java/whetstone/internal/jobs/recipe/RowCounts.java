package whetstone.internal.jobs.recipe;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import whetstone.internal.core.Console;
import whetstone.internal.core.Progress;
import whetstone.internal.curation.source.RowCount;
import whetstone.internal.curation.source.Source;
import whetstone.internal.curation.source.SourceFile;

/** Counts the rows in a source's files, on all cores. */
final class RowCounts {
  private RowCounts() {}

  static RowCount of(Source source, List<SourceFile> files, Console console) {
    AtomicLong done = new AtomicLong();
    try (Progress progress = console.progress("Counting " + source.file(), files.size(), "files")) {
      return files.parallelStream()
          .map(
              file -> {
                RowCount rows = RowCount.of(file);
                progress.reached(done.incrementAndGet(), "");
                return rows;
              })
          .reduce(RowCount.exactly(0), RowCount::plus);
    }
  }
}
