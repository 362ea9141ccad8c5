package whetstone.internal.verify.math;

import static whetstone.internal.verify.math.Token.DIGIT;

import com.google.common.base.CharMatcher;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import whetstone.internal.verify.math.Token.Type;

/** Cuts LaTeX, Unicode or plain text into tokens, and drops what is only layout. It never fails. */
final class Lexer {
  private static final Map<String, String> SYMBOLS =
      Units.spellings(
          """
          * \\cdot \\times \\ast × · ⋅ ∗, / \\div ÷ ⁄, - − – —, ± \\pm +/- +-, ∓ \\mp, \
          ≤ \\le \\leq \\leqslant <= ⩽, ≥ \\ge \\geq \\geqslant >= ⩾, ≠ \\ne \\neq, < \\lt, > \\gt, \
          = ==, ∈ \\in, ≈ \\approx, ∪ \\cup, ∖ \\setminus \\backslash, ∞ \\infty infinity inf oo, \
          ∅ \\emptyset \\varnothing, % \\%, ° \\degree, \\{ \\lbrace, \\} \\rbrace, \
          [ \\lbrack, ] \\rbrack, ⟨ \\langle, ⟩ \\rangle, ⌊ \\lfloor, ⌋ \\rfloor, ⌈ \\lceil, \
          ⌉ \\rceil, | \\vert \\lvert \\rvert \\mid, \\frac \\dfrac \\tfrac \\cfrac, \
          \\binom \\dbinom \\tbinom, √ \\sqrt sqrt, \\overline \\bar, or \\lor \\vee, \
          : \\colon, € \\euro, £ \\pounds, \\ldots \\dots \\cdots""");

  private static final Map<String, String> GREEK =
      Units.spellings(
          """
          pi π, alpha α, beta β, gamma γ, delta δ, epsilon varepsilon ε, theta vartheta θ, \
          lambda λ, mu μ, nu, rho ρ, sigma σ, tau τ, phi varphi φ, psi ψ, omega ω, eta, kappa, xi, \
          zeta, chi, ell, Delta Δ, Gamma, Omega Ω, angle ∠, triangle △""");

  private static final Set<String> FUNCTIONS =
      Units.set("sin cos tan cot sec csc sinh cosh tanh arcsin arccos arctan ln log lg exp abs");

  private static final Set<String> LAYOUT =
      Units.set(
          """
          left right big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr middle displaystyle \
          textstyle quad qquad rm bf it limits , ; : ! ( ) [ ]""");

  private static final Set<String> PROSE =
      Units.set("text textbf textit textrm textsf texttt textnormal textup mbox hbox mathrm");

  private static final Set<String> STYLES =
      Units.set("mathbf mathit mathsf boldsymbol bm operatorname boxed fbox underline");

  private static final Set<String> SHORT_WORDS = Units.set("or and no on of is to if so not all");

  private static final String TAIL = "(?:\\.\\d++)?";
  private static final Pattern PLAIN =
      Pattern.compile("(?:\\d++" + TAIL + "|\\.\\d++)(?:[eE][+-]?\\d{1,3}+(?![\\d.]))?");
  private static final Pattern GROUPED =
      Pattern.compile(
          "[1-9]\\d{0,2}+(?:(?:\\{,}|,\\\\! ?|\\\\[, ]| |,(?=0))\\d{3}(?!\\d))++(?!,\\d{3})"
              + TAIL);
  private static final Pattern COMMAS =
      Pattern.compile("(?<!\\d,)[1-9]\\d{0,2}+(?:,\\d{3}(?!\\d))++(?!,\\d)" + TAIL);
  private static final Pattern DEGREES =
      Pattern.compile("\\^\\s*+(?:\\\\circ|°|\\{\\s*+(?:\\\\circ|°|o)\\s*+})");
  private static final Pattern HALF_DAY = Pattern.compile("(?i)[ap]\\. ?m\\b\\.?");
  private static final Pattern UNSEEN =
      Pattern.compile("\\\\(?:[hv]?phantom|hspace)\\s*+(?:\\{[^{}]*+}|.)");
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
  private final List<Token> tokens = new ArrayList<>();
  private final Deque<Brace> braces = new ArrayDeque<>();
  private int at;
  private int brackets;
  private int prose;

  private Lexer(String text, boolean commasGroup) {
    this.text = text;
    this.commasGroup = commasGroup;
  }

  /** With {@code commasGroup}, "1,234" outside brackets is one number, and otherwise two. */
  static List<Token> tokens(String text, boolean commasGroup) {
    if (!text.isEmpty() && DIGIT.matchesAllOf(text)) {
      return List.of(new Token(Type.NUMBER, text));
    }
    Lexer lexer = new Lexer(Unicode.plain(text), commasGroup);
    while (lexer.at < lexer.text.length()) {
      lexer.next();
    }
    List<Token> tokens = lexer.tokens;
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
      tokens.add(new Token(Type.WORD, run(CharMatcher.forPredicate(Character::isIdeographic))));
    } else if (CharMatcher.whitespace().matches(first) || "$~`".indexOf(first) >= 0) {
      at++;
    } else if (first == '^' && !take(DEGREES).isEmpty()) {
      symbol("°");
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
    if ("{,\\ .eE".indexOf(peek(0)) < 0) {
      tokens.add(new Token(Type.NUMBER, digits));
      return;
    }
    at = start;
    digits = take(GROUPED);
    if (digits.isEmpty() && commasGroup && brackets <= 0) {
      digits = take(COMMAS);
    }
    digits = digits.isEmpty() ? take(PLAIN) : DIGIT.or(CharMatcher.is('.')).retainFrom(digits);
    tokens.add(new Token(Type.NUMBER, digits));
  }

  private void letters() {
    if (peek(1) == '.' && matcher(HALF_DAY).lookingAt()) {
      tokens.add(new Token(Type.WORD, LATIN.retainFrom(take(HALF_DAY))));
      return;
    }
    if (tokens.size() == 1 && matcher(LONE_UNIT).lookingAt()) {
      prose++;
    }
    boolean afterNumber = !tokens.isEmpty() && !last().is(Type.SYMBOL) && !last().is(Type.LETTER);
    boolean spaced = at > 0 && text.charAt(at - 1) == ' ' && !tokens.isEmpty();
    String run = run(LATIN);
    String lower = run.toLowerCase(Locale.ROOT);
    boolean unitHere =
        Units.isMeasure(lower)
            && (run.length() > 1 ? afterNumber || spaced || prose > 0 : isUnitLetter())
            && !(FUNCTIONS.contains(run) && CharMatcher.anyOf("(^").matches(peek(0)));
    if (unitHere) {
      tokens.add(new Token(Type.WORD, run));
    } else if (FUNCTIONS.contains(run) || run.equals("pi") || run.equals("theta")) {
      name(run);
    } else if (SYMBOLS.containsKey(lower) || lower.equals("and")) {
      symbol(lower);
    } else if (run.length() > 1 && (prose > 0 || isWord(lower, run))) {
      tokens.add(new Token(Type.WORD, run));
    } else if (run.equals(run.toUpperCase(Locale.ROOT))) {
      // AB is a segment and CBAD an order, so capitals are not a product that commutes.
      tokens.add(new Token(Type.LETTER, run));
    } else {
      run.chars().forEach(letter -> tokens.add(new Token(Type.LETTER, Character.toString(letter))));
    }
  }

  /** One letter is a unit in \text{…} after a value, or after a degree sign or another unit. */
  private boolean isUnitLetter() {
    if (tokens.isEmpty()) {
      return false;
    }
    boolean perUnit =
        last().text().equals("/") && tokens.size() > 1 && tokens.get(tokens.size() - 2).is(Type.WORD);
    return last().text().equals("°")
        || perUnit
        || (prose > 0 && (!last().is(Type.SYMBOL) || "})".contains(last().text())));
  }

  /** Tells "cats" and "max" from the products "xyz" and "abc". */
  private static boolean isWord(String lower, String run) {
    return SHORT_WORDS.contains(lower)
        || (run.length() > 2
            && !run.equals(run.toUpperCase(Locale.ROOT))
            && (run.length() > 4
                || lower.endsWith("s")
                || CharMatcher.anyOf("aeiou").indexIn(lower, 1) >= 0));
  }

  private void command() {
    if ("hvp".indexOf(peek(1)) >= 0 && !take(UNSEEN).isEmpty()) {
      return;
    }
    if (peek(1) == 'm' && !take(REALS).isEmpty()) {
      symbol("ℝ");
      return;
    }
    at++;
    String name = run(LATIN);
    if (name.isEmpty() && at < text.length()) {
      name = text.substring(at, ++at);
    }
    if (PROSE.contains(name) || STYLES.contains(name)) {
      run(CharMatcher.whitespace());
      if (peek(0) == '{') {
        at++;
        braces.push(PROSE.contains(name) ? Brace.PROSE : Brace.STYLE);
        prose += PROSE.contains(name) ? 1 : 0;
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
            ? new Token(Type.FUNCTION, name)
            : new Token(Type.LETTER, GREEK.getOrDefault(name, name)));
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
    tokens.add(new Token(Type.SYMBOL, symbol));
  }

  private Token last() {
    return tokens.get(tokens.size() - 1);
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
