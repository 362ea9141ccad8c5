package whetstone.internal.curation.source;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import whetstone.internal.core.Row;
import whetstone.internal.core.Settings;
import whetstone.internal.storage.fs.Location;

/** Reads a source as ingest does. */
final class Reading {
  private Reading() {}

  static List<Row> rows(Path file, Map<String, Object> settings) {
    Source source =
        Source.of(
            Location.of(file.toString()),
            Settings.flags(settings),
            List.of("math", "label", "code"));
    List<Row> rows = new ArrayList<>();
    SourceFile.of(source, skipped -> {}).forEach(each -> each.rows().forEach(rows::add));
    return rows;
  }

  /** Lines of JSON, in which an apostrophe stands for a double quote. */
  static List<Row> jsonl(Path folder, Map<String, Object> settings, String... lines)
      throws IOException {
    return rows(
        Files.writeString(
            folder.resolve("rows.jsonl"), String.join("\n", lines).replace('\'', '"')),
        settings);
  }

  /** Each row as its prompt and its outcome, on one line and with apostrophes for double quotes. */
  static List<String> described(List<Row> rows) {
    return rows.stream()
        .map(
            row ->
                (row.problem().text() + " = " + outcome(row)).replace('\n', '/').replace('"', '\''))
        .toList();
  }

  /** The answer of a kept row, or the reason of a dropped one. */
  static String outcome(Row row) {
    return row.drop() == null ? row.problem().answer() : row.drop().reason();
  }
}
