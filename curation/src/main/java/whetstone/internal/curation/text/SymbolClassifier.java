package whetstone.internal.curation.text;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Decides from its neighbours whether a symbol is mathematics, or only punctuation or markup. */
final class SymbolClassifier {
  private static final Pattern TAG =
      Pattern.compile("(?i)</?(?:b|i|u|p|br|em|strong|span|div|li|ul|ol|code|pre|h[1-6]) ?/?>");

  private final String text;
  private boolean quoting;

  SymbolClassifier(String text) {
    this.text = text;
  }

  static boolean isDigit(char character) {
    return character >= '0' && character <= '9';
  }

  /** The character, or a line break beyond either end. */
  char at(int index) {
    return index >= 0 && index < text.length() ? text.charAt(index) : '\n';
  }

  int digitsEnd(int start) {
    int end = start;
    while (isDigit(at(end))) {
      end++;
    }
    return end;
  }

  /** The end of the groups of three digits that follow {@code start}, each after a separator. */
  int thousandsEnd(int start) {
    int end = start;
    while (at(end) == ',' || at(end) == '{') {
      int digits = end + (text.startsWith("{,}", end) || text.startsWith(",\\!", end) ? 3 : 1);
      if ((at(end) == '{' && digits == end + 1) || digitsEnd(digits) != digits + 3) {
        break;
      }
      end = digits + 3;
    }
    return end;
  }

  boolean startsDecimal(int point) {
    char before = at(point - 1);
    return isDigit(at(point + 1))
        && !Character.isLetterOrDigit(before)
        && before != '.'
        && before != ')';
  }

  /** The end of the mark at {@code start}: a run, a two-character comparison, a tag, or just it. */
  int end(int start) {
    char first = text.charAt(start);
    int end = start + Character.charCount(text.codePointAt(start));
    if (first == '*' || first == '_' || (first == '#' && isHeading(start))) {
      while (at(end) == first) {
        end++;
      }
    } else if (at(end) == '=' && (first == '<' || first == '>' || first == '!')) {
      end++;
    } else if (first == '<' && (at(end) == '/' || Character.isLetter(at(end)))) {
      Matcher tag = TAG.matcher(text).region(start, text.length());
      // a<b>c compares; a tag of one letter has its closing tag nearby.
      if (tag.lookingAt() && (tag.end() - start > 3 || isClosed(start))) {
        end = tag.end();
      }
    }
    return end;
  }

  private boolean isClosed(int tag) {
    return text.substring(tag, Math.min(text.length(), tag + 2000))
        .contains("</" + at(tag + 1) + ">");
  }

  /** Whether the mark makes a token. */
  boolean isToken(int start, int end) {
    char first = text.charAt(start);
    char before = at(start - 1);
    char after = at(end);
    return switch (first) {
      case '.' -> isCell(start);
      case '。' -> false;
      case '!' ->
          end - start > 1
              || (!endsWord(start - 1)
                  && (Character.isLetterOrDigit(before)
                      || before == ')'
                      || before == '!'
                      || before == '}'));
      case '\'', '’' -> !endsWord(start - 1) && (Character.isLetter(before) || before == '\'');
      case ':' -> isDigit(before) && isDigit(after);
      case '-', '–', '—', '‐' -> !isDash(start) && !isBullet(start);
      case '*' -> !isEmphasis(start, end) && !isBullet(start);
      case '_' ->
          Character.isWhitespace(before) == Character.isWhitespace(after)
              && ".,;:?!".indexOf(after) < 0;
      case '#' -> !isHeading(start);
      case '<' -> end - start <= 2;
      case '>' -> !isQuote(start);
      default -> !Character.isWhitespace(first) && !Character.isISOControl(first);
    };
  }

  /** The first character from {@code start} on that is not a space. */
  char nextInLine(int start) {
    return at(skip(start, 1));
  }

  private int skip(int from, int step) {
    int index = from;
    while (at(index) == ' ' || at(index) == '\t' || at(index) == '\r') {
      index += step;
    }
    return index;
  }

  private boolean startsLine(int index) {
    return at(skip(index - 1, -1)) == '\n';
  }

  /** Returns whether a word ends here. A single letter is taken for a variable. */
  private boolean endsWord(int index) {
    return Character.isLetter(at(index)) && Character.isLetter(at(index - 1));
  }

  private boolean startsWord(int index) {
    return Character.isLetter(at(index)) && Character.isLetter(at(index + 1));
  }

  /** A dot in a maze or a sudoku is content. */
  private boolean isCell(int dot) {
    char previous = at(skip(dot - 1, -1));
    char next = nextInLine(dot + 1);
    return previous == '.'
        || previous == '#'
        || (!Character.isLetter(previous) && (next == '.' || next == '#'))
        || (at(dot - 1) <= ' ' && !Character.isLetter(previous) && isDigit(next));
  }

  /** Returns whether it is a dash or hyphen between words, and so no minus sign. */
  private boolean isDash(int dash) {
    boolean spaced = at(dash - 1) <= ' ';
    int next = skip(dash + 1, 1);
    int previous = skip(dash - 1, -1);
    return (spaced == (at(dash + 1) <= ' ') || at(next) == '\n')
        && endsWord(at(previous) == '\n' ? previous - 1 : previous)
        && startsWord(at(next) == '\n' ? skip(next + 1, 1) : next);
  }

  private boolean isBullet(int mark) {
    return at(mark + 1) == ' '
        && startsLine(mark)
        && (startsWord(mark + 2)
            || (Character.isUpperCase(at(mark + 2))
                && at(mark + 3) == ' '
                && startsWord(mark + 4)));
  }

  private boolean isHeading(int mark) {
    int end = mark;
    while (at(end) == '#' && end - mark <= 6) {
      end++;
    }
    return at(end) == ' ' && Character.isLetter(at(end + 1)) && startsLine(mark);
  }

  /** A line's first {@code >} compares only if a formula runs on to it from the line above. */
  private boolean isQuote(int mark) {
    if (at(mark + 1) > ' ' || !startsLine(mark)) {
      return false;
    }
    int above = skip(skip(mark - 1, -1) - 1, -1);
    quoting |= endsWord(above) || "\n:.?!".indexOf(at(above)) >= 0;
    return quoting;
  }

  /** Markdown emphasis has a space on one side only, while an operator is spaced alike on both. */
  private boolean isEmphasis(int start, int end) {
    char before = at(start - 1);
    char after = at(end);
    boolean lopsided =
        Character.isWhitespace(before) != Character.isWhitespace(after)
            || ".,;:?!。".indexOf(after) >= 0
            || ".,;:?!。".indexOf(before) >= 0;
    // A single star by a digit, as in "2 *3", is a product that was typed carelessly.
    return lopsided && (end - start > 1 || !(isDigit(before) || isDigit(after)));
  }
}
