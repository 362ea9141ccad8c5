package whetstone.internal.report.explain;

import java.text.Normalizer;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.text.StringEscapeUtils;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Row;

/** A search for a problem, by a prefix of its id or by its text. */
interface ProblemQuery {
  enum MatchKind {
    NONE,
    PART,
    WHOLE
  }

  /** Returns the columns that {@link #match} reads, for kept or for dropped rows. */
  Set<String> columns(boolean dropped);

  MatchKind match(Row row);

  /** Returns the queries that the typed text may stand for, the likelier first. */
  static List<ProblemQuery> interpretations(String typed) {
    ByText text = ByText.of(typed);
    String id = typed.strip().toLowerCase(Locale.ROOT);
    return id.matches("[0-9a-f]{4,32}") ? List.of(new ById(id), text) : List.of(text);
  }

  record ById(String prefix) implements ProblemQuery {
    @Override
    public Set<String> columns(boolean dropped) {
      return Set.of("id", "origin");
    }

    @Override
    public MatchKind match(Row row) {
      String id = row.problem().id();
      return !id.startsWith(prefix)
          ? MatchKind.NONE
          : id.equals(prefix) ? MatchKind.WHOLE : MatchKind.PART;
    }
  }

  /** Searches for any of {@code spellings}, which are already normalised by {@link #fold}. */
  record ByText(List<String> spellings) implements ProblemQuery {
    static ByText of(String typed) {
      if (fold(typed).isEmpty()) {
        throw new InputException("Give a problem's id, or some of its text.");
      }
      // Text that is copied from a JSON file brings its escapes along.
      boolean escaped = typed.matches("(?s)(?:[^\\\\]++|\\\\[\"\\\\/nrt]|\\\\u\\p{XDigit}{4})*+");
      return new ByText(
          Stream.of(typed, escaped ? StringEscapeUtils.unescapeJson(typed) : typed)
              .map(ByText::fold)
              .filter(spelling -> !spelling.isEmpty())
              .distinct()
              .toList());
    }

    @Override
    public Set<String> columns(boolean dropped) {
      return dropped
          ? Set.of("id", "origin", "prompt", "metadata", "reason", "evidence")
          : Set.of("id", "origin", "prompt");
    }

    @Override
    public MatchKind match(Row row) {
      String text = fold(RowHistory.text(row));
      if (spellings.contains(text)) {
        return MatchKind.WHOLE;
      }
      return spellings.stream().anyMatch(text::contains) ? MatchKind.PART : MatchKind.NONE;
    }

    /** Removes what pasting may change: case, white space, ligatures and the shape of quotes. */
    private static String fold(String text) {
      char[] chars =
          Normalizer.normalize(text, Normalizer.Form.NFKC).toLowerCase(Locale.ROOT).toCharArray();
      int length = 0;
      for (char each : chars) {
        if (each > ' ' && Character.getType(each) != Character.FORMAT) {
          chars[length++] =
              switch (each) {
                case '‘', '’' -> '\'';
                case '“', '”' -> '"';
                default -> each;
              };
        }
      }
      return new String(chars, 0, length);
    }
  }
}
