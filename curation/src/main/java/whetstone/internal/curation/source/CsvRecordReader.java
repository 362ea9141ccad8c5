package whetstone.internal.curation.source;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Fields;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.storage.fs.Location;

/**
 * Reads CSV or TSV as spreadsheets save it, with any usual separator, title lines or empty rows.
 */
final class CsvRecordReader extends RecordReader {
  private static final int MAX_TITLE_LINES = 20;
  private static final int MAX_PREAMBLE_CHARS = 1 << 20;

  private final CSVParser parser;
  private final Iterator<CSVRecord> rows;
  private final List<String> header = new ArrayList<>();
  private final int titleLines;
  private final char separator;

  /** A possible header: one of the first lines, split by one of the separators. */
  private record HeaderCandidate(int line, char separator, List<String> cells, boolean known) {}

  CsvRecordReader(Location file, BufferedReader text, Collection<String> columns)
      throws IOException {
    super(file);
    HeaderCandidate chosen = findHeader(text, columns);
    titleLines = chosen.line();
    separator = chosen.separator();
    for (int line = 0; line < titleLines; line++) {
      text.readLine();
    }
    parser = format(separator).parse(text);
    closer.register(parser);
    rows = parser.iterator();
    for (String cell : rows.hasNext() ? rows.next().toList() : List.<String>of()) {
      String name = cell.isBlank() ? "" : cell.strip();
      if (!name.isEmpty() && header.stream().anyMatch(name::equalsIgnoreCase)) {
        throw new InputException("%s has two columns named %s. Rename one.".formatted(file, name));
      }
      header.add(name);
    }
  }

  /** The first line that names a known column beside others; failing that, the best guess. */
  private static HeaderCandidate findHeader(BufferedReader text, Collection<String> columns)
      throws IOException {
    char[] start = new char[MAX_PREAMBLE_CHARS];
    text.mark(start.length + 1);
    int length = IOUtils.read(text, start);
    text.reset();
    List<String> lines = new String(start, 0, length).lines().limit(MAX_TITLE_LINES + 1).toList();
    List<HeaderCandidate> candidates =
        new ArrayList<>(List.of(new HeaderCandidate(0, ',', List.of(), false)));
    for (int line = 0; line < lines.size(); line++) {
      for (char separator : ",;\t|".toCharArray()) {
        List<String> cells =
            Splitter.on(separator)
                .trimResults(CharMatcher.anyOf("\" \u00a0"))
                .omitEmptyStrings()
                .splitToList(lines.get(line));
        boolean known =
            cells.stream()
                .anyMatch(
                    cell -> columns.stream().anyMatch(column -> Fields.sameName(column, cell)));
        candidates.add(new HeaderCandidate(line, separator, cells, known));
      }
    }
    // Among equal candidates, max returns the first.
    return Collections.max(
        candidates,
        Comparator.comparing(HeaderCandidate::known)
            .thenComparing(candidate -> Math.min(2, candidate.cells().size())));
  }

  private static CSVFormat format(char separator) {
    return CSVFormat.RFC4180
        .builder()
        .setDelimiter(separator)
        .setIgnoreSurroundingSpaces(true)
        .setTrailingData(true)
        .get();
  }

  @Override
  @Nullable RawRecord read() {
    while (true) {
      long line = titleLines + parser.getCurrentLineNumber() + 1;
      if (!rows.hasNext()) {
        return null;
      }
      List<String> cells = rows.next().toList();
      if (!cells.stream().allMatch(String::isBlank) && !cells.equals(header)) {
        return record(line, cells);
      }
    }
  }

  private RawRecord record(long line, List<String> cells) {
    ObjectNode fields = Json.object();
    for (int index = 0; index < cells.size(); index++) {
      String name = index < header.size() ? header.get(index) : "";
      String cell = cells.get(index).replace("\r\n", "\n");
      if (index >= header.size() && !cell.isBlank()) {
        String fault = "%d cells under a header of %d; quote any cell that holds the separator";
        return RawRecord.broken(
            line, fault.formatted(cells.size(), header.size()), Json.tree(cells).toString());
      }
      if (!name.isEmpty() || !cell.isBlank()) {
        fields.put(name.isEmpty() ? "column_" + (index + 1) : name, cell);
      }
    }
    return RawRecord.of(line, fields);
  }

  @Override
  boolean mayHaveDecimalCommas() {
    return separator == ';';
  }
}
