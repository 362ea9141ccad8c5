package whetstone.internal.verify;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.CharMatcher;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import whetstone.internal.verify.AnswerMarkers.Format;
import whetstone.internal.verify.AnswerMarkers.Mark;

/**
 * Extracts the final answer from a response.
 *
 * @param answers one, or several if it hedges or lists them; none if its reasoning never ends
 * @param marked false if it has no marker, so that the answer is its whole text
 * @param afterBox what a "Final answer:" after the last box states, which the verifier may prefer
 */
public record AnswerExtraction(List<String> answers, boolean marked, List<String> afterBox) {
  /** No real answer is longer, and the comparisons' cost is bounded by it. */
  public static final int MAX_ANSWER_LENGTH = 1000;

  /** An answer with more characters than this after it is not the response's conclusion. */
  private static final int WINDOW = 100_000;

  private static final AnswerExtraction NONE = new AnswerExtraction(List.of(), true);
  private static final Set<Format> ANY_FORMAT = EnumSet.allOf(Format.class);
  private static final CharMatcher DECORATION =
      CharMatcher.whitespace().or(CharMatcher.anyOf("*$`\""));
  private static final CharMatcher TRAILING = DECORATION.or(CharMatcher.is('.'));
  private static final Pattern WRAPPED =
      Pattern.compile(
          "(?s)\\\\(?:text|textbf|mathrm|mathbf)\\{([^{}]*+)}|\\\\[(\\[](.*)\\\\[)\\]]");

  private AnswerExtraction(List<String> answers, boolean marked) {
    this(answers, marked, List.of());
  }

  public static AnswerExtraction of(String response) {
    return conclusion(response).map(text -> lenient(text, false)).orElse(NONE);
  }

  /** Also reads a last line "A: 18", which among labels would name an option. */
  public static AnswerExtraction ofMath(String response) {
    return conclusion(response).map(text -> lenient(text, true)).orElse(NONE);
  }

  /** Reads this format and no other. */
  public static AnswerExtraction strictly(String response, Format format) {
    return conclusion(response)
        .map(text -> marked(text, AnswerMarkers.formatted(text, EnumSet.of(format))))
        .orElse(NONE);
  }

  /** Returns the text after the reasoning, or nothing if the reasoning never ends. */
  private static Optional<String> conclusion(String response) {
    return ReasoningParser.of(response)
        .map(text -> text.substring(Math.max(0, text.length() - WINDOW)));
  }

  private static AnswerExtraction lenient(String text, boolean lastLine) {
    List<Mark> marks = AnswerMarkers.formatted(text, ANY_FORMAT);
    if (!marks.isEmpty()) {
      AnswerExtraction extraction = marked(text, marks);
      Mark last = marks.get(marks.size() - 1);
      if (text.charAt(last.start()) != '\\' || text.length() - last.end() < "Answer B".length()) {
        return extraction;
      }
      String rest = text.substring(last.end());
      List<String> later = marked(rest, AnswerMarkers.conclusions(rest)).answers();
      // An answer right beside the box is already among its alternatives.
      return later.isEmpty() || (lastLine && extraction.answers().containsAll(later))
          ? extraction
          : new AnswerExtraction(extraction.answers(), true, later);
    }
    marks = lastLine ? AnswerMarkers.lastLine(text) : List.of();
    if (marks.isEmpty() || !AnswerMarkers.isShort(marks.get(0).content())) {
      marks = AnswerMarkers.phrases(text);
    }
    return marks.isEmpty()
        ? new AnswerExtraction(cleaned(List.of(text)), false)
        : marked(text, marks);
  }

  private static AnswerExtraction marked(String text, List<Mark> marks) {
    return marks.isEmpty()
        ? NONE
        : new AnswerExtraction(cleaned(HedgeDetector.answers(text, marks)), true);
  }

  /** The distinct answers, or none if together they are too long. */
  private static List<String> cleaned(List<String> answers) {
    List<String> distinct = new ArrayList<>();
    int length = 0;
    for (String answer : answers.size() == 1 ? answers : new LinkedHashSet<>(answers)) {
      length += answer.strip().length();
      if (length > MAX_ANSWER_LENGTH) {
        return List.of();
      }
      String bare = bare(answer);
      if (!bare.isEmpty() && !distinct.contains(bare)) {
        distinct.add(bare);
      }
    }
    return List.copyOf(distinct);
  }

  /** Takes off emphasis, math delimiters, a text command and a full stop. */
  public static String bare(String answer) {
    String bare = TRAILING.trimTrailingFrom(DECORATION.trimLeadingFrom(answer));
    if (!bare.startsWith("\\")) {
      return bare;
    }
    Matcher wrapped = WRAPPED.matcher(bare);
    return wrapped.matches() ? bare(requireNonNullElse(wrapped.group(1), wrapped.group(2))) : bare;
  }
}
