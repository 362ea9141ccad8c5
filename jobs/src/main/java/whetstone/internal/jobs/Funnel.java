package whetstone.internal.jobs;

import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Manifest;

/** The table of rows in, kept and dropped, with reasons. */
public final class Funnel {
  private Funnel() {}

  /** One line for each dataset, under the given label. */
  public static String table(Map<String, Dataset> steps) {
    int width = Math.max(4, steps.keySet().stream().mapToInt(String::length).max().orElse(0));
    StringBuilder table =
        new StringBuilder(
            ("%-" + width + "s %9s %9s %9s  %s\n")
                .formatted("step", "in", "kept", "dropped", "reasons"));
    steps.forEach(
        (label, dataset) -> {
          Manifest counts = dataset.manifest();
          String reasons =
              counts.reasons().entrySet().stream()
                  .map(
                      reason ->
                          String.format(Locale.ROOT, "%s %,d", reason.getKey(), reason.getValue()))
                  .collect(Collectors.joining(", "));
          String line =
              String.format(
                  Locale.ROOT,
                  "%-" + width + "s %,9d %,9d %,9d  %s",
                  label,
                  counts.read(),
                  counts.kept(),
                  counts.dropped(),
                  reasons);
          table.append(line.stripTrailing()).append('\n');
        });
    return table.toString();
  }
}
