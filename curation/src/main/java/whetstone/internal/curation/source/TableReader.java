package whetstone.internal.curation.source;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.CharMatcher;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Fields;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.storage.fs.Location;

/** Turns the lines of a table into records, whose fields are named by its header or numbered. */
abstract class TableReader extends RecordReader {
  static final int MAX_TITLE_LINES = 20;

  static final String NO_HEADER_ADVICE =
      "If the table has no header, name its columns by number, as in --prompt-field 1 --answer-field 6 --options-field 2-5.";

  /** The cells of one row, and the line on which it starts. */
  record Line(long number, List<String> cells) {}

  final Location file;
  private final Collection<String> columns;
  private final List<String> header = new ArrayList<>();

  TableReader(Location file, Collection<String> columns) {
    super(file);
    this.file = file;
    this.columns = columns;
  }

  /** Returns the next row, or null after the last. Titles are already skipped. */
  abstract @Nullable Line nextLine();

  /**
   * Returns whether a row with more cells than the header may have been split in the wrong place.
   */
  abstract boolean hasSeparators();

  /** Returns whether the user named the prompt's column by its number. */
  static boolean areNumbers(Collection<String> columns) {
    return !columns.isEmpty() && columns.stream().allMatch(name -> name.matches("[1-9]\\d?"));
  }

  /**
   * Rates how much a line looks like the header, which is 0 if it names none of {@code columns}. A
   * title may name one too, as {@code Description,Set A} does, but then it names no answer.
   */
  static int headerRank(List<String> cells, Collection<String> columns) {
    if (!names(cells, columns)) {
      return 0;
    }
    return 1
        + (names(cells, FieldLayout.ANSWER_COLUMNS) ? 2 : 0)
        + (names(cells, FieldLayout.PROMPTS) ? 1 : 0);
  }

  private static boolean names(List<String> cells, Collection<String> columns) {
    return cells.stream()
        .anyMatch(cell -> columns.stream().anyMatch(name -> Fields.sameName(name, cell)));
  }

  @Override
  final @Nullable RawRecord read() {
    for (Line line = nextLine(); line != null; line = nextLine()) {
      List<String> cells = line.cells();
      if (cells.stream().allMatch(String::isBlank) || cells.equals(header)) {
        continue;
      }
      if (!header.isEmpty() || !takeHeader(cells)) {
        return record(line);
      }
    }
    return null;
  }

  /** Names the columns, and returns whether the first line is a header and so no row. */
  private boolean takeHeader(List<String> cells) {
    // pandas gives a table with no names the header 0,1,2.
    if (areNumbers(columns) && !cells.stream().allMatch(cell -> cell.matches("\\d*+"))) {
      IntStream.rangeClosed(1, cells.size()).mapToObj(Integer::toString).forEach(header::add);
      return headerRank(cells, FieldLayout.PROMPTS) > 0 && names(cells, FieldLayout.ANSWER_COLUMNS);
    }
    for (String cell : cells) {
      String name = CharMatcher.whitespace().trimFrom(cell);
      if (!name.isEmpty() && header.stream().anyMatch(name::equalsIgnoreCase)) {
        throw new InputException(
            "%s has two columns named %s. Rename one.%s"
                .formatted(file, name, names(cells, columns) ? "" : " " + NO_HEADER_ADVICE));
      }
      header.add(name);
    }
    return true;
  }

  private RawRecord record(Line line) {
    List<String> cells = line.cells();
    ObjectNode fields = Json.object();
    for (int index = 0; index < cells.size(); index++) {
      String name = index < header.size() ? header.get(index) : "";
      String cell = cells.get(index).replace("\r\n", "\n");
      if (index >= header.size() && !cell.isBlank() && hasSeparators()) {
        String fault = "%d cells under a header of %d; quote any cell that holds the separator";
        return RawRecord.broken(
            line.number(),
            fault.formatted(cells.size(), header.size()),
            Json.tree(cells).toString());
      }
      if (!name.isEmpty() || !cell.isBlank()) {
        fields.put(
            name.isEmpty() ? (areNumbers(columns) ? "" : "column_") + (index + 1) : name, cell);
      }
    }
    return RawRecord.of(line.number(), fields);
  }
}
