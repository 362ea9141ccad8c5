package whetstone.internal.verify.math;

import com.google.common.base.CharMatcher;
import java.text.Normalizer;
import java.util.regex.Pattern;

/**
 * Rewrites superscripts, fractions, full-width characters, HTML and doubled backslashes for the
 * lexer.
 */
final class UnicodeNormalizer {
  private static final Pattern RAISED = Pattern.compile("[⁰¹²³⁴-⁹⁺⁻ⁿ]++");
  private static final Pattern LOWERED = Pattern.compile("[₀-₉]++");
  private static final Pattern FRACTION = Pattern.compile("[¼-¾⅐-⅞]");

  private static final Pattern DOUBLED = Pattern.compile("\\\\\\\\(?=[a-zA-Z]{2}|[{}])");
  private static final Pattern SCRIPT = Pattern.compile("<su([pb])>([^<]*+)</su\\1>");
  private static final Pattern CIRCLED =
      Pattern.compile("(?:([①-⑨])|\\\\textcircled\\{(\\d)})[ ,、]*+");

  private UnicodeNormalizer() {}

  static String plain(String written) {
    // Inside an environment, two backslashes end a row.
    String text =
        written.contains("\\\\") && !written.contains("\\begin")
            ? DOUBLED.matcher(written).replaceAll("\\\\")
            : written;
    if (text.contains("<su")) {
      text = SCRIPT.matcher(text).replaceAll(tag -> tag.group(1).equals("p") ? "^{$2}" : "_{$2}");
    }
    if (text.contains("circled") || CharMatcher.inRange('①', '⑨').matchesAnyOf(text)) {
      // These number the statements that are true, so "①③" is a list and not 13.
      text = CIRCLED.matcher(text).replaceAll("$1$2, ");
    }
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
