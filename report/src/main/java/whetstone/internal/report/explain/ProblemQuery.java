package whetstone.internal.report.explain;

import java.text.Normalizer;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.text.StringEscapeUtils;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Row;

/** What the user asked for: an id, or a problem's text. */
interface ProblemQuery {
  enum Fit {
    NONE,
    PART,
    WHOLE
  }

  /** Those that {@link #fit} looks at, among the kept or the dropped rows. */
  Set<String> columns(boolean dropped);

  Fit fit(Row row);

  /** The ways to take what was typed, the likelier first. */
  static List<ProblemQuery> readings(String typed) {
    Text text = Text.of(typed);
    String id = typed.strip().toLowerCase(Locale.ROOT);
    return id.matches("[0-9a-f]{4,32}") ? List.of(new Id(id), text) : List.of(text);
  }

  record Id(String prefix) implements ProblemQuery {
    @Override
    public Set<String> columns(boolean dropped) {
      return Set.of("id", "origin");
    }

    @Override
    public Fit fit(Row row) {
      String id = row.problem().id();
      return !id.startsWith(prefix) ? Fit.NONE : id.equals(prefix) ? Fit.WHOLE : Fit.PART;
    }
  }

  /** {@code spellings} are folded. */
  record Text(List<String> spellings) implements ProblemQuery {
    static Text of(String typed) {
      if (fold(typed).isEmpty()) {
        throw new InputException("Give a problem's id, or some of its text.");
      }
      // Text that is copied from a JSON file brings its escapes along.
      boolean escaped = typed.matches("(?s)(?:[^\\\\]++|\\\\[\"\\\\/nrt]|\\\\u\\p{XDigit}{4})*+");
      return new Text(
          Stream.of(typed, escaped ? StringEscapeUtils.unescapeJson(typed) : typed)
              .map(Text::fold)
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
    public Fit fit(Row row) {
      String text = fold(RowHistory.text(row));
      if (spellings.contains(text)) {
        return Fit.WHOLE;
      }
      return spellings.stream().anyMatch(text::contains) ? Fit.PART : Fit.NONE;
    }

    /** Without all that pasting changes: case, white space, ligatures and the shape of quotes. */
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
