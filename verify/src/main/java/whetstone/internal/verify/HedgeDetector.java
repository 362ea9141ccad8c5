package whetstone.internal.verify;

import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import whetstone.internal.verify.AnswerMarkers.Mark;

/** Finds the alternative answers that a response offers beside its final one. */
final class HedgeDetector {
  private static final int MAX_GAP = 200;
  private static final int MAX_TAIL = 600;

  private static final String LAYOUT = "[\\s$,;:.*/()?!-]|\\\\[()\\[\\],]|\\\\q?quad|\\\\text\\{|}";
  private static final String DOUBTS =
      "or|maybe|perhaps|possibly|probably|alternatively|might|could|may be|may also|another|otherwise";
  private static final String CORRECTIONS = "actually|wait|no, it|rather|correction|sorry";
  private static final String DOUBT = "(?:" + DOUBTS + ")\\b";
  private static final String CORRECTION = "(?:" + CORRECTIONS + ")\\b";
  private static final String FILLER =
      "(?:and|but|it's|it|that|is|be|the|final|correct|answer|possible|possibility|also|no|which|equals?|even|else|just|well"
          + "|however|although|though|hmm|should|i|think|mean)\\b";
  private static final String NAME = "[a-z](?:_\\w)? ?=";

  /** What may stand between two answers that are offered together. */
  private static final Pattern SIDE_BY_SIDE =
      Pattern.compile(
          "(?i)(?:[^.\\n]{0,60}?\\bor\\b)?(?:%s|%s|%s|%s|\\d[.)])*+"
              .formatted(LAYOUT, NAME, DOUBT, FILLER));

  /** A value, its unit, and the end of its clause. */
  private static final String VALUE =
      "(?<value>(?:\\$[^$\\n]{1,60}+\\$|\\\\\\([^\\n]{1,60}?\\\\\\)"
          + "|\\$?-?\\\\?[\\d\\\\](?:[^\\s.,;?!)]|[.,]\\d){0,60}+|(?-i:\\(?[A-H]\\b\\)?))"
          + "(?<unit>(?: (?!(?:if|when|depending|instead|though|too|as|or)\\b)\\p{L}++){0,2}+))"
          + "(?=\\**+ *+(?:[.,;?!)\\n]|$|(?:if|when|depending|instead|though|too|as well|or)\\b))";

  private static final String GAP = "(?:[\\s,;:*(}]|\\\\text\\{|\\\\quad)";

  /** "Or maybe 6", "It could also be 6", "Actually, the answer is 6", "Or false". */
  private static final Pattern ALTERNATIVE =
      Pattern.compile(
          ("(?i)(?:%1$s|%2$s)*+(?:%3$s|%4$s)(?:%1$s|%2$s|%3$s|%4$s)*+%5$s"
                  + "|%1$s*+or\\b(?:%1$s|%2$s|%3$s)*+(?<word>\\p{L}[\\w+^/-]*+)\\**+(?=[.?!)\\n]|$)")
              .formatted(GAP, FILLER, DOUBT, CORRECTION, VALUE));

  private static final Pattern RESTATED =
      Pattern.compile("(?i)(?:%1$s|[.]|the|final)*+answer(?: is)?%1$s*+%2$s".formatted(GAP, VALUE));
  private static final Pattern NEXT_LINE =
      Pattern.compile("(?m)\\s*\\n(?:[-*] )?(-?\\d[\\d.,/]*+) *+$");
  private static final Pattern CLOSING =
      Pattern.compile("(?:[$*]|\\s*+\\\\[)\\]])*+(?<unit>(?: (?!or\\b|but\\b)\\p{L}++){0,2}+)");

  /** An early ", or" counts too, unless other numbers have come between. */
  private static final Pattern SENTENCE_END =
      Pattern.compile("[.!?][$*]*+\\s|\\n|,(?= or\\b)(?<=^[^.\\n\\d]{1,60})");

  private static final List<String> CUES =
      Splitter.on('|').splitToList(DOUBTS + "|" + CORRECTIONS + "|answer");

  private HedgeDetector() {}

  /** The last mark's answer, with those that stand right before it and its rivals after it. */
  static List<String> answers(String text, List<Mark> marks) {
    int first = marks.size() - 1;
    while (first > 0 && standTogether(text, marks.get(first - 1), marks.get(first))) {
      first--;
    }
    List<String> answers = new ArrayList<>();
    marks.subList(first, marks.size()).forEach(mark -> answers.add(mark.content()));
    int end = marks.get(marks.size() - 1).end();
    if (end + 1 < text.length()) {
      answers.addAll(alternatives(text.substring(end, Math.min(text.length(), end + MAX_TAIL))));
    }
    return answers;
  }

  private static boolean standTogether(String text, Mark earlier, Mark later) {
    int gap = later.start() - earlier.end();
    return gap >= 0
        && gap <= MAX_GAP
        && (text.charAt(earlier.start()) == '\\' || AnswerMarkers.isShort(earlier.content()))
        && SIDE_BY_SIDE.matcher(text).region(earlier.end(), later.start()).matches();
  }

  /** Looks cheaply for a hedging word, so that most responses skip the patterns. */
  private static boolean hasCue(String tail) {
    String lower = tail.toLowerCase(Locale.ROOT);
    for (String cue : CUES) {
      for (int at = lower.indexOf(cue); at >= 0; at = lower.indexOf(cue, at + 1)) {
        if (at == 0 || !Character.isLetter(lower.charAt(at - 1))) {
          return true;
        }
      }
    }
    return false;
  }

  private static List<String> alternatives(String tail) {
    List<String> alternatives = new ArrayList<>();
    Matcher nextLine = NEXT_LINE.matcher(tail);
    if (nextLine.lookingAt()) {
      alternatives.add(nextLine.group(1));
    }
    if (!hasCue(tail)) {
      return alternatives;
    }
    Matcher closing = CLOSING.matcher(tail);
    int from = closing.lookingAt() ? closing.end() : 0;
    Matcher restated = RESTATED.matcher(tail).region(from, tail.length());
    if (restated.lookingAt()) {
      alternatives.add(restated.group("value"));
    }
    Matcher alternative = ALTERNATIVE.matcher(tail);
    Matcher sentence = SENTENCE_END.matcher(tail);
    for (boolean first = true; first || sentence.find(from); first = false) {
      boolean same = first || sentence.group().equals(",");
      from = first ? from : sentence.end();
      if (alternative.region(from, Math.min(tail.length(), from + MAX_GAP)).lookingAt()) {
        // "2 hours, or 120 minutes" says one thing twice.
        String unit = alternative.group("unit");
        if (unit == null) {
          alternatives.add(alternative.group("word"));
        } else if (!same
            || unit.isEmpty()
            || closing.group("unit").isEmpty()
            || unit.equals(closing.group("unit"))) {
          alternatives.add(alternative.group("value"));
        }
      }
    }
    return alternatives;
  }
}
