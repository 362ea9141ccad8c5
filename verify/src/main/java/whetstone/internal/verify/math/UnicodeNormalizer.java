package whetstone.internal.verify.math;

import com.google.common.base.CharMatcher;
import java.text.Normalizer;
import java.util.regex.Pattern;

/** Rewrites superscripts, subscripts, fractions and full-width characters for the lexer. */
final class UnicodeNormalizer {
  private static final Pattern RAISED = Pattern.compile("[⁰¹²³⁴-⁹⁺⁻ⁿ]++");
  private static final Pattern LOWERED = Pattern.compile("[₀-₉]++");
  private static final Pattern FRACTION = Pattern.compile("[¼-¾⅐-⅞]");

  private UnicodeNormalizer() {}

  static String plain(String text) {
    if (CharMatcher.ascii().matchesAllOf(text)) {
      return text;
    }
    // NFKC alone would make 23 of 2³, 11/2 of 1½, and a plain R of ℝ.
    String marked = RAISED.matcher(text).replaceAll("^{$0}");
    marked = LOWERED.matcher(marked).replaceAll("_{$0}");
    marked = FRACTION.matcher(marked).replaceAll(" $0 ");
    marked = marked.replace("ℝ", "\\mathbb{R}").replace('º', '°').replace("∛", "\\sqrt[3]");
    marked = marked.replace('。', '.').replace("，", ", ").replace("…", "\\ldots ");
    // One character can stand for eighteen, which no answer needs.
    String plain = Normalizer.normalize(marked, Normalizer.Form.NFKC);
    return plain.length() > 2 * text.length() + 100 ? text : plain;
  }
}
