package whetstone.internal.curation.text;

import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.LongIndex;

/** Looks up the words and symbols that the analyzer treats specially, by their hashes. */
final class SpecialTokens {
  /** A spelling's kind, and the hash of the spelling that stands for it. */
  record SpecialToken(TokenKind kind, long hash, double value) {}

  static final long EMPTY_HASH = 0x2545f4914f6cdd1dL;

  private static final LongIndex NUMBERS = new LongIndex(1024);
  private static final List<SpecialToken> ENTRIES = new ArrayList<>();

  static {
    for (String group :
        List.of(
            "+",
            "^",
            "_",
            "* \\cdot \\times \\ast × · ⋅ ∗",
            "/ \\div ÷ ⁄ ∕",
            "- − – — ‐",
            "≤ \\le \\leq \\leqslant <= ⩽",
            "≥ \\ge \\geq \\geqslant >= ⩾",
            "≠ \\ne \\neq !=",
            "< \\lt",
            "> \\gt",
            "± \\pm",
            "**")) {
      addSynonyms(TokenKind.OPERATOR, group);
    }
    for (String group :
        List.of(
            "\\frac \\dfrac \\tfrac \\cfrac",
            "\\binom \\dbinom \\tbinom",
            "% \\%",
            "\\sqrt √ \\surd",
            "' ’ ′",
            "\\circ ° ∘ \\degree",
            "\\infty ∞",
            "\\angle ∠",
            "\\triangle △ \\bigtriangleup",
            "\\to \\rightarrow →",
            "| \\vert \\lvert \\rvert \\mid",
            "\\in ∈",
            "\\cup ∪",
            "\\cap ∩",
            "\\sum ∑",
            "\\prod ∏",
            "\\int ∫",
            "\\equiv ≡",
            "\\approx ≈",
            "\\perp ⊥",
            "\\lfloor ⌊",
            "\\rfloor ⌋",
            "\\lceil ⌈",
            "\\rceil ⌉",
            "\\overline \\bar",
            "\\{ \\lbrace",
            "\\} \\rbrace",
            "& \\&",
            "# \\#",
            "… \\dots \\ldots \\cdots \\dotsb \\dotsc \\dotsm ⋯",
            "\\pi π",
            "\\alpha α",
            "\\beta β",
            "\\gamma γ",
            "\\delta δ",
            "\\theta θ",
            "\\lambda λ",
            "\\mu μ",
            "\\sigma σ",
            "\\tau τ",
            "\\omega ω",
            "\\rho ρ",
            "\\phi \\varphi φ",
            "\\epsilon \\varepsilon ε")) {
      addSynonyms(TokenKind.SYMBOL, group);
    }
    for (String function :
        words("sin cos tan cot sec csc arcsin arccos arctan log ln exp gcd lcm det lim")) {
      addSynonyms(TokenKind.SYMBOL, function + " \\" + function);
    }
    for (String word : words("max min mod")) {
      addSynonyms(TokenKind.WORD, word + " \\" + word);
    }
    addSynonyms(TokenKind.WORD, "mod \\bmod");
    each(
        TokenKind.IGNORED,
        ", ; 、 $ \" “ ” „ « » ‘ ` ~ • \\( \\) \\[ \\] \\, \\; \\: \\! \\$ \\left \\right \\big \\bigl \\bigr \\Big"
            + " \\Bigl \\Bigr \\bigg \\Bigg \\displaystyle \\textstyle \\limits \\quad \\qquad");
    each(
        TokenKind.STYLE,
        "\\text \\textbf \\textit \\textrm \\textnormal \\emph \\mbox \\mathrm \\mathbf \\mathit \\boldsymbol \\operatorname");
    each(TokenKind.NEGATION, "no not never none neither nor cannot without except 不 没 无 非 ไม่");
    each(TokenKind.RELATION, "plus minus times more less fewer");
    List<String> small =
        words(
            "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen");
    small.forEach(word -> numeral(word, small.indexOf(word)));
    List<String> tens = words("twenty thirty forty fifty sixty seventy eighty ninety");
    tens.forEach(word -> numeral(word, 20 + 10 * tens.indexOf(word)));
    List<String> ordinals = words("third fourth fifth sixth seventh eighth ninth tenth");
    ordinals.forEach(word -> numeral(word, 3 + ordinals.indexOf(word)));
    List<String> chinese = words("零 一 二 三 四 五 六 七 八 九 十");
    chinese.forEach(word -> numeral(word, chinese.indexOf(word)));
    Splitter.on(' ')
        .withKeyValueSeparator('=')
        .split(
            "half=2 twice=2 double=2 两=2 thrice=3 triple=3 quarter=4 dozen=12 hundred=100 百=100 thousand=1e3 千=1e3 万=1e4 million=1e6 billion=1e9")
        .forEach((word, value) -> numeral(word, Double.parseDouble(value)));
    each(
        TokenKind.ASKING,
        "find compute calculate determine evaluate simplify solve decide write implement 求");
  }

  private SpecialTokens() {}

  /** Extends the hash of a spelling, from {@link #EMPTY_HASH}, by one character. */
  static long extendHash(long hash, int character) {
    return Long.rotateLeft((hash ^ character) * 0x9e3779b97f4a7c15L, 29);
  }

  static long hash(String spelling) {
    return hash(spelling, 0, spelling.length());
  }

  static long hash(String text, int start, int end) {
    long hash = EMPTY_HASH;
    for (int at = start; at < end; at++) {
      hash = extendHash(hash, text.charAt(at));
    }
    return hash;
  }

  static @Nullable SpecialToken find(long hash) {
    int number = NUMBERS.find(hash);
    return number < 0 ? null : ENTRIES.get(number);
  }

  private static List<String> words(String spaced) {
    return Splitter.on(' ').splitToList(spaced);
  }

  /** Registers several spellings of one token, of which the first is canonical. */
  private static void addSynonyms(TokenKind kind, String spellings) {
    List<String> members = words(spellings);
    members.forEach(member -> add(member, new SpecialToken(kind, hash(members.get(0)), 0)));
  }

  private static void each(TokenKind kind, String spellings) {
    words(spellings).forEach(word -> addSynonyms(kind, word));
  }

  private static void numeral(String word, double value) {
    add(word, new SpecialToken(TokenKind.NUMERAL, hash(word), value));
  }

  private static void add(String spelling, SpecialToken entry) {
    if (NUMBERS.add(hash(spelling)) == ENTRIES.size()) {
      ENTRIES.add(entry);
    }
  }
}
