package whetstone.internal.curation.source;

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
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.InputException;
import whetstone.internal.storage.fs.Location;

/**
 * Reads CSV or TSV as spreadsheets save it, with any usual separator, title lines or empty rows.
 */
final class CsvRecordReader extends TableReader {
  private static final int MAX_PREAMBLE_CHARS = 1 << 20;
  private static final Pattern QUOTED = Pattern.compile("\"[^\"]*+\"");

  private final CSVParser parser;
  private final Iterator<CSVRecord> rows;
  private final int titleLines;
  private final char separator;

  /** A possible header: one of the first lines, split by one of the separators. */
  private record HeaderCandidate(int line, char separator, int cells, int rank) {}

  CsvRecordReader(Location file, BufferedReader text, Collection<String> columns)
      throws IOException {
    super(file, columns);
    char[] buffer = new char[MAX_PREAMBLE_CHARS];
    text.mark(buffer.length + 1);
    String start = new String(buffer, 0, IOUtils.read(text, buffer));
    text.reset();
    HeaderCandidate chosen = areNumbers(columns) ? firstRow(start) : findHeader(start, columns);
    titleLines = chosen.line();
    separator = chosen.separator();
    for (int line = 0; line < titleLines; line++) {
      text.readLine();
    }
    parser =
        CSVFormat.RFC4180
            .builder()
            .setDelimiter(separator)
            .setIgnoreSurroundingSpaces(true)
            .setTrailingData(true)
            .get()
            .parse(text);
    closer.register(parser);
    rows = parser.iterator();
  }

  /** The first line that names known columns; failing that, the first with several cells. */
  private static HeaderCandidate findHeader(String start, Collection<String> columns) {
    List<String> lines = start.lines().limit(MAX_TITLE_LINES + 1).toList();
    List<HeaderCandidate> candidates = new ArrayList<>(List.of(new HeaderCandidate(0, ',', 0, 0)));
    for (int line = 0; line < lines.size(); line++) {
      for (char separator : ",;\t|".toCharArray()) {
        List<String> cells =
            Splitter.on(separator)
                .trimResults(CharMatcher.anyOf("\" \u00a0"))
                .omitEmptyStrings()
                .splitToList(lines.get(line));
        candidates.add(
            new HeaderCandidate(line, separator, cells.size(), headerRank(cells, columns)));
      }
    }
    // Among equal candidates, max returns the first.
    return Collections.max(
        candidates,
        Comparator.comparing((HeaderCandidate candidate) -> candidate.rank() > 0)
            .thenComparing(candidate -> Math.min(2, candidate.cells()))
            .thenComparing(HeaderCandidate::rank));
  }

  /** With no header, the separator is the one that gives most lines as many cells as the first. */
  private static HeaderCandidate firstRow(String start) {
    List<String> lines =
        QUOTED
            .matcher(start)
            .replaceAll("x")
            .lines()
            .filter(line -> !line.isBlank())
            .limit(100)
            .toList();
    List<HeaderCandidate> candidates = new ArrayList<>(List.of(new HeaderCandidate(0, ',', 0, 0)));
    for (char separator : "\t;,|".toCharArray()) {
      List<Integer> counts = lines.stream().map(CharMatcher.is(separator)::countIn).toList();
      if (!counts.isEmpty() && counts.get(0) > 0) {
        candidates.add(
            new HeaderCandidate(
                0, separator, counts.get(0) + 1, Collections.frequency(counts, counts.get(0))));
      }
    }
    return Collections.max(candidates, Comparator.comparing(HeaderCandidate::rank));
  }

  @Override
  @Nullable Line nextLine() {
    long number = titleLines + parser.getCurrentLineNumber() + 1;
    if (!rows.hasNext()) {
      return null;
    }
    List<String> cells = rows.next().toList();
    long last = titleLines + parser.getCurrentLineNumber();
    if (last > number && holdsWholeRows(cells)) {
      throw new InputException(
          "%s, line %d: a quotation mark starts a cell that runs on to line %d, though each of those lines looks like a row. If the mark is part of the text, write it twice and put the cell in quotation marks. If the lines are one row, save the table as JSON lines."
              .formatted(file, number, last));
    }
    return new Line(number, cells);
  }

  /** Returns whether a row of several lines seems to be several rows, joined by a stray quote. */
  private boolean holdsWholeRows(List<String> cells) {
    String gap = String.valueOf(separator);
    List<String> lines = String.join(gap, cells).lines().filter(line -> !line.isBlank()).toList();
    if (cells.size() < 2 || lines.size() < 2) {
      return false;
    }
    CharMatcher separators = CharMatcher.is(separator);
    if (separator == '\t') {
      // Text has tabs where it is indented, and seldom elsewhere.
      return lines.stream()
          .allMatch(line -> separators.countIn(line) == cells.size() - 1 && !line.startsWith(gap));
    }
    // Text has commas too, but not between a question's end and a word.
    Pattern questionEnd = Pattern.compile("(?:\\p{L}{3}\\.|\\?)" + Pattern.quote(gap) + "\\S");
    return lines.stream().allMatch(line -> separators.countIn(line) == cells.size() - 1)
        && cells.stream().anyMatch(cell -> questionEnd.matcher(cell).find());
  }

  @Override
  boolean hasSeparators() {
    return true;
  }

  @Override
  boolean mayHaveDecimalCommas() {
    return separator == ';';
  }
}
