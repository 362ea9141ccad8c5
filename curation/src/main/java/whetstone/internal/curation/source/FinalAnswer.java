package whetstone.internal.curation.source;

import com.google.common.collect.Iterables;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.BoxedAnswer;

/**
 * The answer that ends a worked solution: GSM8K's {@code ####} line, MATH's boxes, or a closing
 * "The answer is".
 *
 * @param doubt why it may be only a part of the answer, or null
 */
record FinalAnswer(String text, @Nullable String doubt) {
  private static final Pattern HASHES = Pattern.compile("(?:^|\\s)####[ \\t]*+([^\\n]++)\\z");
  private static final Pattern CLOSING_PHRASE =
      Pattern.compile("(?i)\\bthe (?:final |correct )?answer is:? ++([^\\n]{1,80}?)\\.?\\z");
  private static final Pattern MARKUP =
      Pattern.compile("\\\\(?:text|mbox|q?quad|[,;()\\[\\]])|[$~{}\\s]");

  /** Matches what stands between two boxes of one list, once markup and spaces are removed. */
  private static final Pattern CONNECTOR =
      Pattern.compile("[,;，、]?(?:and|or|或|和)?(?:\\\\?\\p{L}{1,6}(?:_\\w)?=)?");

  private static final Pattern ANNOUNCEMENT = Pattern.compile("(?i)\\banswers?\\b|答案");

  /** So many boxes are steps of the working, and are not compared one by one. */
  private static final int MAX_BOXES = 20;

  static Optional<FinalAnswer> of(String solution) {
    int marks = solution.lastIndexOf("####");
    Matcher line = HASHES.matcher(solution);
    if (marks >= 0 && line.find(Math.max(0, solution.lastIndexOf('\n', marks)))) {
      return Optional.of(new FinalAnswer(line.group(1).strip(), null));
    }
    List<BoxedAnswer.Box> boxes = solution.contains("box") ? BoxedAnswer.all(solution) : List.of();
    if (!boxes.isEmpty()) {
      return Optional.of(ofBoxes(solution, boxes));
    }
    if (!solution.contains("nswer is")) {
      return Optional.empty();
    }
    Matcher phrase = CLOSING_PHRASE.matcher(solution);
    return phrase.find(Math.max(0, solution.length() - 120))
        ? Optional.of(new FinalAnswer(phrase.group(1), null))
        : Optional.empty();
  }

  /** Joins the boxes that end the solution as one list. An earlier box may be a case or a step. */
  private static FinalAnswer ofBoxes(String solution, List<BoxedAnswer.Box> boxes) {
    int first = boxes.size() - 1;
    while (first > 0
        && CONNECTOR
            .matcher(MARKUP.matcher(before(solution, boxes, first)).replaceAll(""))
            .matches()) {
      first--;
    }
    List<String> contents = boxes.stream().map(BoxedAnswer.Box::content).toList();
    List<String> last = contents.subList(first, contents.size());
    String text =
        String.join(", ", last.stream().distinct().count() == 1 ? last.subList(0, 1) : last);
    String lead = before(solution, boxes, first);
    boolean settled =
        first == 0
            || ANNOUNCEMENT.matcher(lead.substring(lead.lastIndexOf(". ") + 1)).find()
            || (boxes.size() <= MAX_BOXES
                && contents.subList(0, first).stream()
                    .allMatch(
                        earlier ->
                            last.stream().anyMatch(box -> AnswerText.equivalent(box, earlier))));
    return new FinalAnswer(
        text,
        settled
            ? null
            : "its solution has different boxes: "
                + String.join("; ", Iterables.limit(contents, MAX_BOXES)));
  }

  private static String before(String solution, List<BoxedAnswer.Box> boxes, int index) {
    return solution.substring(
        index == 0 ? 0 : boxes.get(index - 1).end(), boxes.get(index).start());
  }
}
