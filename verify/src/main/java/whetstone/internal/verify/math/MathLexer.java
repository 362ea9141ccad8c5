package whetstone.internal.verify.math;

import static whetstone.internal.verify.math.LatexVocabulary.FUNCTIONS;
import static whetstone.internal.verify.math.LatexVocabulary.GREEK;
import static whetstone.internal.verify.math.LatexVocabulary.LAYOUT;
import static whetstone.internal.verify.math.LatexVocabulary.NUMERALS;
import static whetstone.internal.verify.math.LatexVocabulary.SHORT_WORDS;
import static whetstone.internal.verify.math.LatexVocabulary.STYLES;
import static whetstone.internal.verify.math.LatexVocabulary.SYMBOLS;
import static whetstone.internal.verify.math.MathToken.DIGIT;

import com.google.common.base.CharMatcher;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import whetstone.internal.verify.math.MathToken.Category;

/** Cuts LaTeX, Unicode or plain text into tokens, and drops what is only layout. It never fails. */
final class MathLexer {
  private static final String TAIL = "(?:\\.\\d++)?";
  private static final Pattern PLAIN =
      Pattern.compile("(?:\\d++" + TAIL + "|\\.\\d++)(?:[eE][+-]?\\d{1,3}+(?![\\d.]))?");
  private static final Pattern GROUPED =
      Pattern.compile(
          "[1-9]\\d{0,2}+(?:(?: ?\\{ ?, ?} ?|,\\\\! ?|\\\\[, ]| |,(?=0))\\d{3}(?!\\d))++(?!,\\d{3})"
              + TAIL);
  private static final Pattern COMMAS =
      Pattern.compile("(?<!\\d,)[1-9]\\d{0,2}+(?:,\\d{3}(?!\\d))++(?!,\\d)" + TAIL);
  private static final Pattern DEGREES =
      Pattern.compile("\\^\\s*+(?:\\\\(?:text)?circ|°|\\{\\s*+(?:\\\\circ|°|o)\\s*+})");
  private static final Pattern AM_PM = Pattern.compile("(?i)[ap]\\. ?m\\b\\.?");
  private static final Pattern INVISIBLE =
      Pattern.compile("\\\\(?:[hv]?phantom|hspace)\\s*+(?:\\{[^{}]*+}|.)");
  private static final Pattern ROW_GAP = Pattern.compile("\\[[\\d.]++(?:pt|mm|em|ex)]");
  private static final Pattern ORDINAL =
      Pattern.compile(
          "(?:(?<=1)st|(?<=2)nd|(?<=3)rd|th)\\b|\\^\\{?\\\\(?:text|mathrm)\\{(?:st|nd|rd|th)}}?");
  private static final Pattern REALS = Pattern.compile("\\\\mathbb ?(?:R|\\{R})");
  private static final Pattern LONE_UNIT = Pattern.compile("(?<=\\d )[mgL](?:\\^[23]|/s)?$");
  private static final Pattern POWER = Pattern.compile("(?<=[\\w)])\\*\\*[\\w(-]| ?\\*\\* [\\d(]");

  private static final CharMatcher LATIN =
      CharMatcher.inRange('a', 'z').or(CharMatcher.inRange('A', 'Z'));

  private enum Brace {
    KEPT,
    STYLE,
    PROSE
  }

  private final String text;
  private final boolean commasGroup;
  private final List<MathToken> tokens = new ArrayList<>();
  private final Deque<Brace> braces = new ArrayDeque<>();
  private int at;
  private int brackets;
  private int prose;

  private MathLexer(String text, boolean commasGroup) {
    this.text = text;
    this.commasGroup = commasGroup;
  }

  /** With {@code commasGroup}, "1,234" outside brackets is one number, and otherwise two. */
  static List<MathToken> tokens(String text, boolean commasGroup) {
    if (!text.isEmpty() && DIGIT.matchesAllOf(text)) {
      return List.of(new MathToken(Category.NUMBER, text));
    }
    MathLexer lexer = new MathLexer(UnicodeNormalizer.plain(text), commasGroup);
    while (lexer.at < lexer.text.length()) {
      lexer.next();
    }
    List<MathToken> tokens = lexer.tokens;
    while (!tokens.isEmpty() && ".,;".contains(tokens.get(tokens.size() - 1).text())) {
      tokens.remove(tokens.size() - 1);
    }
    // A box that is never closed was cut off, and what it holds so far is no answer.
    if (lexer.braces.contains(Brace.STYLE)) {
      lexer.symbol("{");
    }
    return tokens;
  }

  private void next() {
    char first = text.charAt(at);
    if (DIGIT.matches(first) || (first == '.' && DIGIT.matches(peek(1)))) {
      number();
    } else if (LATIN.matches(first)) {
      letters();
    } else if (first == '\\') {
      command();
    } else if (Character.isIdeographic(first)) {
      tokens.add(
          new MathToken(Category.WORD, run(CharMatcher.forPredicate(Character::isIdeographic))));
    } else if (CharMatcher.whitespace().matches(first) || "$~`".indexOf(first) >= 0) {
      at++;
    } else if (first == '^' && !take(DEGREES).isEmpty()) {
      symbol("°");
    } else if (text.startsWith("!=", at) && at > 0 && text.charAt(at - 1) == ' ') {
      at += 2;
      symbol("≠");
    } else if (first == '.' && ")]".indexOf(peek(1)) >= 0) {
      at++;
    } else if (text.startsWith("__", at)) {
      at += 2;
    } else if (first == '*' && peek(1) == '*') {
      // Python's power, or the end of Markdown's bold.
      if (matcher(POWER).lookingAt()) {
        symbol("^");
      }
      at += 2;
    } else if (first == '{' || first == '}') {
      brace(first);
    } else {
      int length = "+<>=".indexOf(first) < 0 ? 1 : Math.min(3, text.length() - at);
      while (length > 1 && !SYMBOLS.containsKey(text.substring(at, at + length))) {
        length--;
      }
      // "1+-2" is a sum with a negative term.
      length = text.startsWith("+-", at) && at > 0 && !text.startsWith("+- ", at) ? 1 : length;
      at += length;
      symbol(text.substring(at - length, at));
    }
  }

  private void number() {
    int start = at;
    String digits = run(DIGIT);
    if ("^snrt".indexOf(peek(0)) >= 0) {
      take(ORDINAL);
    }
    if (at > start + digits.length() || "{,\\ .eE".indexOf(peek(0)) < 0) {
      tokens.add(new MathToken(Category.NUMBER, digits));
      return;
    }
    at = start;
    digits = take(GROUPED);
    if (digits.isEmpty() && commasGroup && brackets <= 0) {
      digits = take(COMMAS);
    }
    digits = digits.isEmpty() ? take(PLAIN) : DIGIT.or(CharMatcher.is('.')).retainFrom(digits);
    tokens.add(new MathToken(Category.NUMBER, digits));
  }

  private void letters() {
    if (peek(1) == '.' && matcher(AM_PM).lookingAt()) {
      tokens.add(new MathToken(Category.WORD, LATIN.retainFrom(take(AM_PM))));
      return;
    }
    if (tokens.size() == 1 && matcher(LONE_UNIT).lookingAt()) {
      prose++;
    }
    boolean afterWord = last().is(Category.WORD);
    boolean spaced = at > 0 && text.charAt(at - 1) == ' ' && !tokens.isEmpty();
    String run = run(LATIN);
    String lower = run.toLowerCase(Locale.ROOT);
    boolean unitHere =
        Units.isMeasure(lower)
            && (run.length() > 1
                ? last().is(Category.NUMBER) || spaced || prose > 0
                : isUnitLetter())
            && !(FUNCTIONS.contains(run) && CharMatcher.anyOf("(^").matches(peek(0)));
    if (unitHere) {
      tokens.add(new MathToken(Category.WORD, run));
    } else if (FUNCTIONS.contains(run) || run.equals("pi") || run.equals("theta")) {
      name(run);
    } else if (run.equals("U")
        && !tokens.isEmpty()
        && ")]".contains(last().text())
        && at < text.length()) {
      symbol("∪");
    } else if (run.length() == text.length() && NUMERALS.contains(lower)) {
      tokens.add(new MathToken(Category.NUMBER, Integer.toString(NUMERALS.indexOf(lower))));
    } else if (SYMBOLS.containsKey(lower) || lower.equals("and")) {
      symbol(lower);
    } else if (run.length() > 1 && (prose > 0 || afterWord || isWord(lower, run))) {
      tokens.add(new MathToken(Category.WORD, run));
    } else if (run.equals(run.toUpperCase(Locale.ROOT))) {
      // AB is a segment and CBAD an order, so capitals are not a product that commutes.
      tokens.add(new MathToken(Category.LETTER, run));
    } else {
      run.chars()
          .forEach(
              letter -> tokens.add(new MathToken(Category.LETTER, Character.toString(letter))));
    }
  }

  /** One letter is a unit in \text{…} after a value, or after a degree sign or another unit. */
  private boolean isUnitLetter() {
    if (tokens.isEmpty()) {
      return false;
    }
    boolean perUnit =
        last().text().equals("/")
            && tokens.size() > 1
            && tokens.get(tokens.size() - 2).is(Category.WORD);
    return last().text().equals("°")
        || perUnit
        || (prose > 0 && (!last().is(Category.SYMBOL) || "})".contains(last().text())));
  }

  /** Tells "cats" and "max" from the products "xyz" and "abc". */
  private static boolean isWord(String lower, String run) {
    return (SHORT_WORDS.contains(lower) && !run.matches("[A-Z]{2}"))
        || (run.length() > 2
            && !run.equals(run.toUpperCase(Locale.ROOT))
            && (run.length() > 4
                || lower.endsWith("s")
                || CharMatcher.anyOf("aeiou").indexIn(lower, 1) >= 0));
  }

  private void command() {
    if ("hvp".indexOf(peek(1)) >= 0 && !take(INVISIBLE).isEmpty()) {
      return;
    }
    if (peek(1) == 'm' && !take(REALS).isEmpty()) {
      symbol("ℝ");
      return;
    }
    at++;
    String name = run(LATIN);
    if (name.startsWith("quad")) {
      at -= name.length() - "quad".length();
      return;
    }
    if (name.isEmpty() && at < text.length()) {
      name = text.substring(at, ++at);
      if (name.equals("\\")) {
        take(ROW_GAP);
      }
    }
    if (LatexVocabulary.PROSE.contains(name) || STYLES.contains(name)) {
      run(CharMatcher.whitespace());
      if (peek(0) == '{') {
        at++;
        braces.push(LatexVocabulary.PROSE.contains(name) ? Brace.PROSE : Brace.STYLE);
        prose += LatexVocabulary.PROSE.contains(name) ? 1 : 0;
      }
    } else if (FUNCTIONS.contains(name) || GREEK.containsKey(name)) {
      name(name);
    } else if (!LAYOUT.contains(name) && !name.isBlank()) {
      symbol("\\" + name);
    }
  }

  private void brace(char brace) {
    at++;
    if (brace == '{') {
      braces.push(Brace.KEPT);
    }
    Brace kind = brace == '{' || braces.isEmpty() ? Brace.KEPT : braces.pop();
    prose -= kind == Brace.PROSE ? 1 : 0;
    if (kind == Brace.KEPT) {
      symbol(Character.toString(brace));
    }
  }

  private void name(String name) {
    tokens.add(
        FUNCTIONS.contains(name)
            ? new MathToken(Category.FUNCTION, name)
            : new MathToken(Category.LETTER, GREEK.getOrDefault(name, name)));
  }

  private void symbol(String spelling) {
    if (GREEK.containsKey(spelling)) {
      name(spelling);
      return;
    }
    String symbol = SYMBOLS.getOrDefault(spelling, spelling);
    switch (symbol) {
      case "(", "[", "\\{", "⟨" -> brackets++;
      case ")", "]", "\\}", "⟩" -> brackets--;
      default -> {}
    }
    tokens.add(new MathToken(Category.SYMBOL, symbol));
  }

  private MathToken last() {
    return tokens.isEmpty() ? MathToken.END : tokens.get(tokens.size() - 1);
  }

  private char peek(int ahead) {
    return at + ahead < text.length() ? text.charAt(at + ahead) : '\0';
  }

  private String run(CharMatcher members) {
    int start = at;
    while (members.matches(peek(0))) {
      at++;
    }
    return text.substring(start, at);
  }

  private Matcher matcher(Pattern pattern) {
    return pattern.matcher(text).region(at, text.length()).useTransparentBounds(true);
  }

  /** Moves past the pattern if it is next, and gives what it matched. */
  private String take(Pattern pattern) {
    Matcher matcher = matcher(pattern);
    if (!matcher.lookingAt()) {
      return "";
    }
    at = matcher.end();
    return matcher.group();
  }
}
