package whetstone.internal.curation.text;

import java.text.Normalizer;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import whetstone.internal.curation.text.TokenizedText.Gap;

/**
 * Scans one text into {@link TokenizedText}. It reads every corpus row, so it avoids patterns on
 * ASCII.
 */
final class TextAnalyzer {
  // NFKC alone would turn 2² into 22, x₁ into x1, and 1½ into 11/2.
  private static final Pattern SUPERSCRIPT = Pattern.compile("[⁰¹²³⁴-⁹⁺⁻ⁿ]++");
  private static final Pattern SUBSCRIPT = Pattern.compile("[₀-₉]++");
  private static final Pattern FRACTION = Pattern.compile("[¼-¾⅐-⅞]");
  private static final Pattern INVISIBLE = Pattern.compile("\\p{Cf}");

  /** LaTeX's commands that begin like an escaped line break. */
  private static final Pattern N_COMMAND =
      Pattern.compile(
          "\\\\n(?:e|eq|eg|u|i|ot|otin|otag|abla|mid|atural|[lg]eq?(?:slant)?|less|gtr|parallel|cong|sim"
              + "|equiv|exists|su[bp]set(?:eq)?|prec|succ|(?i:left|right)+arrow|[ew]arrow|ew[a-z]{4,}"
              + "|o(?:indent|number|limits|break|rm|rmalsize|rmalfont)|eg[a-z]+space|icefrac)");

  private static final long OPEN = SpecialTokens.hash("{");
  private static final long CLOSE = SpecialTokens.hash("}");
  private static final long FRAC = SpecialTokens.hash("\\frac");
  private static final long SLASH = SpecialTokens.hash("/");
  private static final long POWER = SpecialTokens.hash("^");
  private static final long DEGREE = SpecialTokens.hash("\\circ");

  /** After these, {@code \frac a b} is not {@code a/b}. */
  private static final List<Long> BINDING =
      Stream.of("^", "_", "/", "\\sqrt", "\\frac").map(SpecialTokens::hash).toList();

  private final String text;
  private final SymbolClassifier symbols;
  private final TokenizedText tokens;

  /** A bit for each open brace, innermost lowest: whether it belongs to a font command. */
  private long styled;

  private boolean afterStyle;

  TextAnalyzer(String original) {
    text = normalise(original);
    symbols = new SymbolClassifier(text);
    tokens = new TokenizedText(text);
  }

  private static String normalise(String original) {
    boolean plain = true;
    for (int at = 0; at < original.length() && plain; at++) {
      // Curly quotes and dashes are the commonest others, and normalise to themselves.
      char letter = original.charAt(at);
      plain = letter < 0x80 || (letter >= '–' && letter <= '„' && letter != '‗');
    }
    if (plain) {
      return original;
    }
    String marked =
        SUPERSCRIPT.matcher(INVISIBLE.matcher(original).replaceAll("")).replaceAll("^{$0}");
    marked = FRACTION.matcher(SUBSCRIPT.matcher(marked).replaceAll("_{$0}")).replaceAll(" $0");
    return Normalizer.normalize(marked, Normalizer.Form.NFKC);
  }

  TokenizedText run() {
    int at = 0;
    while (at < text.length()) {
      char first = text.charAt(at);
      if (first == ' ') {
        at++;
      } else if (isWordCharacter(first)) {
        at = word(at);
      } else if (SymbolClassifier.isDigit(first) || (first == '.' && symbols.startsDecimal(at))) {
        at = number(at);
      } else if (first == '\\') {
        at = command(at);
      } else if (UnspacedScripts.includes(first) && Character.isLetter(first)) {
        at = syllable(at);
      } else {
        at = symbol(at);
      }
    }
    return tokens;
  }

  /** Whether it is part of a word in a script that puts spaces between words. */
  private static boolean isWordCharacter(char letter) {
    if (letter < 0x80) {
      return (char) ((letter | 0x20) - 'a') < 26;
    }
    int type = Character.getType(letter);
    return (Character.isLetter(letter)
            || type == Character.NON_SPACING_MARK
            || type == Character.COMBINING_SPACING_MARK)
        && !UnspacedScripts.includes(letter);
  }

  private int syllable(int start) {
    int end = UnspacedScripts.syllableEnd(text, start);
    add(SpecialTokens.hash(text, start, end), TokenKind.WORD, start, end);
    return end;
  }

  private static boolean isGreek(char letter) {
    return letter >= 'Α' && letter <= 'ω';
  }

  private int word(int start) {
    long hash = SpecialTokens.EMPTY_HASH;
    int end = start;
    char letter = text.charAt(end);
    do {
      hash =
          SpecialTokens.extendHash(
              hash, letter < 0x80 ? letter | 0x20 : Character.toLowerCase(letter));
      char next = symbols.at(++end);
      if ((next == '\'' || next == '’') && isWordCharacter(symbols.at(end + 1))) {
        hash = SpecialTokens.extendHash(hash, '\'');
        next = symbols.at(++end);
      }
      // πr is \pi r.
      letter = isGreek(letter) == isGreek(next) ? next : ' ';
    } while (isWordCharacter(letter));
    boolean negated =
        end - start > 3
            && (symbols.at(end - 1) | 0x20) == 't'
            && !isWordCharacter(symbols.at(end - 2));
    add(hash, negated ? TokenKind.NEGATION : TokenKind.WORD, start, end);
    return end;
  }

  /** Folds thousands separators and the zeros that end a fraction. Leading zeros stay. */
  private int number(int start) {
    int end = symbols.digitsEnd(start);
    if (end > start
        && (tokens.endsWith(1, FRAC) || (tokens.endsWith(2, FRAC) && !tokens.endsWith(1, OPEN)))) {
      // \frac12 is a half.
      end = start + 1;
      add(SpecialTokens.hash(text, start, end), TokenKind.NUMBER, start, end);
      return end;
    }
    if (end > start && end - start <= 3) {
      end = symbols.thousandsEnd(end);
    }
    int significant = end;
    if (symbols.at(end) == '.' && SymbolClassifier.isDigit(symbols.at(end + 1))) {
      int point = end;
      end = symbols.digitsEnd(end + 1);
      significant = end;
      while (significant > point
          && (significant == point + 1 || text.charAt(significant - 1) == '0')) {
        significant--;
      }
    }
    long hash = text.charAt(start) == '.' ? SpecialTokens.hash("0") : SpecialTokens.EMPTY_HASH;
    for (int at = start; at < significant; at++) {
      char digit = text.charAt(at);
      hash =
          SymbolClassifier.isDigit(digit) || digit == '.'
              ? SpecialTokens.extendHash(hash, digit)
              : hash;
    }
    add(hash, TokenKind.NUMBER, start, end);
    return end;
  }

  private int command(int start) {
    int end = start + 1;
    while (symbols.at(end) < 0x80 && isWordCharacter(symbols.at(end))) {
      end++;
    }
    if (symbols.at(start + 1) == 'n' && !N_COMMAND.matcher(text).region(start, end).matches()) {
      // A line break that was escaped once too often.
      tokens.addGap(text.startsWith("\\n", start + 2) ? Gap.SENTENCE : Gap.LINE);
      return start + 2;
    }
    if (end == start + 1) {
      char next = symbols.at(end);
      if (next == '\\') {
        // It breaks a line, unless a command follows that was escaped once too often.
        return isWordCharacter(symbols.at(end + 1)) && isWordCharacter(symbols.at(end + 2))
            ? end
            : end + 1;
      }
      // Markdown escapes its marks, and LaTeX its spaces.
      if (next <= ' ' || SymbolClassifier.isDigit(next) || "*_.+-".indexOf(next) >= 0) {
        return end;
      }
      end++;
    }
    add(start, end);
    return end;
  }

  private int symbol(int start) {
    int first = text.codePointAt(start);
    int end = symbols.end(start);
    if (first == '\n') {
      tokens.addGap(symbols.nextInLine(end) == '\n' ? Gap.SENTENCE : Gap.LINE);
    } else if (first == '?') {
      tokens.addGap(Gap.QUESTION);
    } else if (first == '{') {
      styled = (styled << 1) | (afterStyle ? 1 : 0);
      if (!afterStyle) {
        add(start, end);
      }
      afterStyle = false;
    } else if (first == '}') {
      close(start);
    } else if (text.startsWith("...", start)) {
      add(SpecialTokens.hash("…"), TokenKind.SYMBOL, start, start + 3);
      return start + 3;
    } else if (Character.isLetter(first)) {
      add(SpecialTokens.hash(text, start, end), TokenKind.WORD, start, end);
    } else if (symbols.isToken(start, end)) {
      add(start, end);
    } else if (first == '.' || first == '!' || first == '。') {
      tokens.addGap(Gap.SENTENCE);
    }
    return end;
  }

  private void close(int start) {
    if ((styled & 1) == 0) {
      if (tokens.endsWith(2, OPEN)) {
        // x^{2} is x^2, but x^{2+1} is not x^2+1.
        tokens.remove(tokens.size() - 2);
        simplify();
      } else {
        add(CLOSE, TokenKind.SYMBOL, start, start + 1);
      }
    }
    styled >>>= 1;
  }

  private void add(int start, int end) {
    add(SpecialTokens.hash(text, start, end), TokenKind.SYMBOL, start, end);
  }

  private void add(long hash, TokenKind usual, int start, int end) {
    SpecialTokens.SpecialToken entry = usual == TokenKind.NUMBER ? null : SpecialTokens.find(hash);
    TokenKind kind = entry == null ? usual : entry.kind();
    afterStyle = kind == TokenKind.STYLE;
    if (kind != TokenKind.IGNORED && kind != TokenKind.STYLE) {
      tokens.add(entry == null ? hash : entry.hash(), kind, start, end);
      if (kind == TokenKind.SYMBOL || tokens.endsWith(3, FRAC)) {
        simplify();
      }
    }
  }

  /**
   * Rewrites the last tokens: {@code ^\circ} as {@code °}, and {@code \frac a b} as {@code a/b}.
   */
  private void simplify() {
    int last = tokens.size() - 1;
    if (tokens.endsWith(1, DEGREE) && tokens.endsWith(2, POWER)) {
      tokens.remove(last - 1);
    } else if (tokens.endsWith(3, FRAC)
        && isAtom(last)
        && isAtom(last - 1)
        && !(last >= 3 && BINDING.contains(tokens.hash(last - 3)))) {
      long hash = tokens.hash(last);
      TokenKind kind = tokens.kind(last);
      int start = tokens.start(last);
      int end = tokens.end(last);
      tokens.remove(last);
      tokens.remove(last - 2);
      tokens.add(SLASH, TokenKind.OPERATOR, start, start);
      tokens.add(hash, kind, start, end);
    }
  }

  private boolean isAtom(int token) {
    return tokens.hash(token) != OPEN && tokens.hash(token) != FRAC;
  }
}
