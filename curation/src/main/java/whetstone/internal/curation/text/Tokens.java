package whetstone.internal.curation.text;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Text as dedupe and decontam compare it. Case, Unicode forms, spacing, punctuation, markdown
 * emphasis and LaTeX spelling are folded. Numbers, operators and brackets stay, since {@code 2+3}
 * and {@code 7*9} are different problems.
 *
 * @param text the text after Unicode normalisation, which the tokens' offsets refer to
 */
public record Tokens(String text, List<Token> list) {
  private static final String UNSPACED = "\\p{IsHan}\\p{IsHiragana}\\p{IsKatakana}";
  private static final String LETTER = "[\\p{L}\\p{M}&&[^" + UNSPACED + "]]";
  private static final Pattern PIECE =
      Pattern.compile(
          String.join(
              "|",
              "\\d{1,3}+(?:(?:,|\\{,})\\d{3}(?!\\d)){1,20}(?:\\.\\d++)?",
              "\\d++(?:\\.\\d++)?",
              "(?<![\\w.)])\\.\\d++",
              LETTER + "++(?:['’]" + LETTER + "++)?",
              "\\\\(?:[a-zA-Z]++|.)",
              "[<>!]=",
              "\\*++",
              "\\n",
              "[^\\s\\p{Cf}]"));

  // NFKC alone would turn 2² into 22, and 1½ into 11/2.
  private static final Pattern SUPERSCRIPT = Pattern.compile("[⁰¹²³⁴-⁹⁺⁻ⁿ]++");
  private static final Pattern FRACTION = Pattern.compile("[¼-¾⅐-⅞]");

  private static final Set<String> SENTENCE_ENDS = Set.of(".", "?", "!", "。", "\n");
  private static final Set<String> SILENT =
      Set.of(
          ",",
          ";",
          "、",
          "$",
          "\"",
          "“",
          "”",
          "‘",
          "`",
          "#",
          "~",
          "\\(",
          "\\)",
          "\\[",
          "\\]",
          "\\,",
          "\\;",
          "\\!",
          "\\ ",
          "\\$",
          "\\left",
          "\\right",
          "\\displaystyle",
          "\\text",
          "\\textbf",
          "\\mathrm",
          "\\quad",
          "\\qquad");
  private static final Map<String, String> SPELLINGS =
      spellings(
          "\\frac \\dfrac \\tfrac",
          "\\binom \\dbinom \\tbinom",
          "* \\cdot \\times × ·",
          "/ \\div ÷ ⁄",
          "- − – —",
          "≤ \\le \\leq <=",
          "≥ \\ge \\geq >=",
          "≠ \\ne \\neq !=",
          "< \\lt",
          "> \\gt",
          "% \\%",
          "π \\pi",
          "\\sqrt √",
          "' ’");

  public static Tokens of(String original) {
    String marked =
        FRACTION.matcher(SUPERSCRIPT.matcher(original).replaceAll("^{$0}")).replaceAll(" $0");
    String text = Normalizer.normalize(marked, Normalizer.Form.NFKC);
    List<Token> tokens = new ArrayList<>();
    int sentence = 0;
    for (Matcher piece = PIECE.matcher(text); piece.find(); ) {
      String spelling = fold(piece.group());
      if (spelling.equals("}")
          && tokens.size() >= 2
          && tokens.get(tokens.size() - 2).spelling().equals("{")) {
        // x^{2} is x^2, but x^{2+1} is not x^2+1.
        tokens.remove(tokens.size() - 2);
      } else if (counts(spelling, text, piece.start(), piece.end())) {
        tokens.add(new Token(spelling, piece.start(), piece.end(), sentence));
      } else if (SENTENCE_ENDS.contains(spelling)) {
        sentence++;
      }
    }
    return new Tokens(text, tokens);
  }

  public List<String> spellings() {
    return list.stream().map(Token::spelling).toList();
  }

  /** Every run of {@code length} tokens, each joined by spaces. */
  public List<String> grams(int length) {
    List<String> spellings = spellings();
    return IntStream.rangeClosed(length, spellings.size())
        .mapToObj(end -> String.join(" ", spellings.subList(end - length, end)))
        .toList();
  }

  /** The same for any two texts that differ only in what is folded. */
  public String folded() {
    return list.isEmpty() ? text : String.join(" ", spellings());
  }

  private static String fold(String piece) {
    char last = piece.charAt(piece.length() - 1);
    if (last >= '0' && last <= '9' && piece.length() > 1) {
      String number =
          CharMatcher.anyOf(",{}").removeFrom(piece.startsWith(".") ? "0" + piece : piece);
      return number.contains(".")
          ? CharMatcher.is('.').trimTrailingFrom(CharMatcher.is('0').trimTrailingFrom(number))
          : number;
    }
    return SPELLINGS.getOrDefault(
        piece, piece.startsWith("\\") ? piece : piece.toLowerCase(Locale.ROOT).replace('’', '\''));
  }

  /** Tells mathematics from punctuation, by its neighbours where a mark can be either. */
  private static boolean counts(String spelling, String text, int start, int end) {
    char before = at(text, start - 1);
    char after = at(text, end);
    boolean afterWord = Character.isLetter(before) && Character.isLetter(at(text, start - 2));
    boolean beforeWord = Character.isLetter(after) && Character.isLetter(at(text, end + 1));
    return switch (spelling) {
      case "!" ->
          !afterWord && (Character.isLetterOrDigit(before) || before == ')' || before == '!');
      case "'" -> !afterWord && (Character.isLetter(before) || before == '\'');
      case ":" -> Character.isDigit(before) && Character.isDigit(after);
      case "-" -> !(afterWord && beforeWord);
      // Emphasis hugs its text on one side only; an operator is spaced alike on both.
      case "*", "**", "***" -> text.charAt(start) != '*' || !isEmphasis(text, start, end);
      default -> !SILENT.contains(spelling) && !SENTENCE_ENDS.contains(spelling);
    };
  }

  private static boolean isEmphasis(String text, int start, int end) {
    char before = at(text, start - 1);
    char after = at(text, end);
    boolean lopsided =
        Character.isWhitespace(before) != Character.isWhitespace(after)
            || ".,;:?!".indexOf(after) >= 0;
    // A single star by a digit, as in "2 *3", is a product that was typed carelessly.
    return lopsided
        && (end - start > 1 || !(Character.isDigit(before) || Character.isDigit(after)));
  }

  private static char at(String text, int index) {
    return index >= 0 && index < text.length() ? text.charAt(index) : ' ';
  }

  /** In each group, the first spelling stands for the others. */
  private static Map<String, String> spellings(String... groups) {
    Map<String, String> spellings = new HashMap<>();
    for (String group : groups) {
      List<String> members = Splitter.on(' ').splitToList(group);
      members.forEach(member -> spellings.put(member, members.get(0)));
    }
    return spellings;
  }
}
