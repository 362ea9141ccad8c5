package whetstone.internal.verify;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.CharMatcher;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import whetstone.internal.curation.Boxed;

/**
 * The answer that a response commits to.
 *
 * @param answers one, or several if it offers boxes side by side; none if its reasoning never ends
 * @param marked false if it has no marker, so that the answer is its whole text
 */
record Extraction(List<String> answers, boolean marked) {
  /** No real answer is longer, and the comparisons' cost is bounded by it. */
  static final int LONGEST_ANSWER = 1000;

  private static final Pattern MARKER =
      Pattern.compile(
          "(?i)(?<hashes>####)(?!#)|(?<tag><answer>)|\\banswer\\*{0,2}(?: is\\b\\*{0,2}:?|:)");
  private static final Pattern SENTENCE_END = Pattern.compile("\\.\\s+(?=\\p{Lu})");
  private static final Pattern SIDE_BY_SIDE =
      Pattern.compile(
          "(?i)(?:[\\s$,;/]|\\\\[()\\[\\],]|\\\\quad|\\b(?:or|and|maybe|perhaps)\\b)*+");
  private static final Pattern WRAPPED =
      Pattern.compile(
          "(?s)\\\\(?:text|textbf|mathrm|mathbf)\\{([^{}]*+)}|\\\\[(\\[](.*)\\\\[)\\]]");

  static Extraction of(String response) {
    int thought = response.lastIndexOf("</think>");
    String text = thought < 0 ? response : response.substring(thought + "</think>".length());
    if (text.contains("<think>")) {
      return new Extraction(List.of(), true);
    }
    List<String> answers = boxes(text);
    if (answers.isEmpty()) {
      answers = afterMarker(text).stream().toList();
    }
    boolean marked = !answers.isEmpty();
    answers = marked ? answers : List.of(text);
    if (answers.stream().anyMatch(answer -> answer.strip().length() > LONGEST_ANSWER)) {
      return new Extraction(List.of(), marked);
    }
    return new Extraction(
        answers.stream().map(Extraction::bare).filter(answer -> !answer.isEmpty()).toList(),
        marked);
  }

  /** The last box, with any that stand right before it as in "\boxed{1} or \boxed{2}". */
  private static List<String> boxes(String text) {
    List<Boxed.Box> boxes = Boxed.all(text);
    int first = Math.max(0, boxes.size() - 1);
    while (first > 0
        && SIDE_BY_SIDE
            .matcher(text)
            .region(boxes.get(first - 1).end(), boxes.get(first).start())
            .matches()) {
      first--;
    }
    return boxes.subList(first, boxes.size()).stream().map(Boxed.Box::content).distinct().toList();
  }

  /**
   * What follows the last {@code ####} or {@code <answer>}; failing those, the last "answer is".
   */
  private static Optional<String> afterMarker(String text) {
    int start = -1;
    boolean explicit = false;
    boolean tagged = false;
    for (Matcher marker = MARKER.matcher(text); marker.find(); ) {
      boolean isExplicit =
          marker.group("tag") != null
              || (marker.group("hashes") != null && !isHeading(text, marker.end()));
      if (isExplicit || (!explicit && marker.group("hashes") == null)) {
        start = marker.end();
        explicit = isExplicit;
        tagged = marker.group("tag") != null;
      }
    }
    if (start < 0) {
      return Optional.empty();
    }
    String rest = text.substring(start);
    if (tagged) {
      return Optional.of(rest.substring(0, Math.max(0, rest.indexOf("</answer>"))));
    }
    String line =
        CharMatcher.anyOf("* \t\r\n").trimLeadingFrom(rest).lines().findFirst().orElse("");
    return Optional.of(SENTENCE_END.splitAsStream(line).findFirst().orElse(""));
  }

  /**
   * Markdown's "#### Step 2" looks like GSM8K's "#### 72", but starts with a word and has a body.
   */
  private static boolean isHeading(String text, int from) {
    int end = text.indexOf('\n', from);
    return end >= 0
        && text.substring(from, end).strip().matches("\\**\\p{L}{2,}+.*+")
        && CharMatcher.whitespace().negate().indexIn(text, end) >= 0;
  }

  /** Takes off emphasis, math delimiters, a text command and a full stop. */
  static String bare(String answer) {
    CharMatcher decoration = CharMatcher.whitespace().or(CharMatcher.anyOf("*$`\""));
    String bare =
        decoration.or(CharMatcher.is('.')).trimTrailingFrom(decoration.trimLeadingFrom(answer));
    Matcher wrapped = WRAPPED.matcher(bare);
    return wrapped.matches() ? bare(requireNonNullElse(wrapped.group(1), wrapped.group(2))) : bare;
  }
}
