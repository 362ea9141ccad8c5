package whetstone.internal.verify;

import com.google.common.base.CharMatcher;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import whetstone.internal.core.BoxedAnswer;

/**
 * Finds the places where a text marks an answer. Markers are found with {@code indexOf}, and
 * patterns see only the few hundred characters beside the last few, so any text is quick.
 */
public final class AnswerMarkers {
  /** The ways to mark an answer that a prompt can ask for. */
  public enum Format {
    BOXED,
    HASHES,
    TAGS
  }

  /** An answer, and the span of it with its marker. */
  record Mark(String content, int start, int end) {}

  /** How many markers of one kind are looked at, from the end. */
  private static final int MAX_MARKERS = 32;

  private static final Pattern PHRASE =
      Pattern.compile(
          "(?i)\\banswer(?: to (?:the|this) (?:question|problem))?\\*{0,2}"
              + "(?: (?:is|would be|should be|will be|must be)\\b"
              + "(?:,? (?:therefore|thus|hence|then|indeed|clearly|simply|just|equal to)\\b,?)?\\*{0,2} ?:?| ?[:：]| =)"
              + "|(?:(?<=^|[\\n*])|(?<=final |correct ))answer\\*{0,2} ++(?=[-\\d$][^\\n]{0,60}+(?<![:?])(?:\\n\\s*+)?$|\\\\[(\\[]|\\$)"
              + "|(?<=final )answer\\*{0,2}(?= *+\\r?\\n)|答案(?:[是为][:：]?|[:：])");
  private static final Pattern DENIAL =
      Pattern.compile(
          "(?i)(?:\\b(?:not|never|doubt|whether|if|unless|suppose)|n't)"
              + "(?: (?:think|believe|say|mean|sure|true|that|the|final|correct))*+ $");
  private static final Pattern DENIED_BEFORE =
      Pattern.compile(
          "(?i)(?:\\b(?:answer|result|it|that)(?: is not| isn't|'s not)|\\banswer (?:cannot|can't|(?:w|sh|c)ould not) be"
              + "|, not|\\brather than|\\binstead of)(?: equal to)?(?:[\\s$*:]|\\\\[(\\[])*+$");
  private static final Pattern DENIED_AFTER =
      Pattern.compile(
          "(?i)(?:[\\s$*]|\\\\[)\\]])*+is(?:(?: not|n't) the (?:correct |right |final )?| the wrong )answer");

  /** What comes before "answer" where a response concludes, and does not just mention one. */
  private static final Pattern CONCLUDING =
      Pattern.compile(
          "(?i)(?:\\bfinal |\\n[ *#]*+|\\b(?:so|thus|hence|therefore),? the (?:correct )?)\\z");

  private static final Pattern HEADING = Pattern.compile("[ *]*+(?:\\d++[.)] [ *]*+)?\\p{L}{2}");
  private static final Pattern DISPLAY = Pattern.compile("(?s)\\\\\\[.*?\\\\]|\\$\\$.*?\\$\\$");
  private static final Pattern CLAUSE_END =
      Pattern.compile(
          "[\\r\\n。]|<\\||</s>|(?<!\\b[ap]\\.m|\\b[ap]|\\bsq|\\bcu)\\.\\**+\\s++(?=[\\p{L}*(])|!\\**+(?=\\s*+$|\\s++\\p{Lu})"
              + "|,? (?:because|since)\\b|, (?:which|as)\\b");
  private static final Pattern WORD = Pattern.compile("(?<![\\\\\\p{L}])\\p{L}{2,}+");
  private static final Pattern OPTION = Pattern.compile("[ *(-]{0,6}+[A-E][:.)]");
  private static final CharMatcher DIGIT = CharMatcher.inRange('0', '9');
  private static final CharMatcher LEAD = CharMatcher.whitespace().or(CharMatcher.is('*'));

  private AnswerMarkers() {}

  /** Answers in these formats, in the order of the text. */
  static List<Mark> formatted(String text, Set<Format> formats) {
    List<Mark> boxes = formats.contains(Format.BOXED) ? boxes(text) : List.of();
    List<Mark> others = new ArrayList<>();
    if (formats.contains(Format.TAGS)) {
      others.addAll(tags(text));
    }
    if (formats.contains(Format.HASHES)) {
      others.addAll(hashes(text));
    }
    if (!boxes.isEmpty()) {
      // Beside a box, another marker counts only if it holds a value of its own.
      others.removeIf(
          mark ->
              !isShort(mark.content())
                  || DIGIT.matchesNoneOf(mark.content())
                  || boxes.stream()
                      .anyMatch(box -> box.start() < mark.end() && mark.start() < box.end()));
    }
    others.addAll(boxes);
    others.sort(Comparator.comparingInt(Mark::start));
    return others;
  }

  private static List<Mark> boxes(String text) {
    int boxed = text.indexOf("\\boxed");
    int fbox = text.indexOf("\\fbox");
    int from = boxed < 0 || fbox < 0 ? Math.max(boxed, fbox) : Math.min(boxed, fbox);
    List<Mark> marks = new ArrayList<>();
    for (BoxedAnswer.Box box :
        from < 0 ? List.<BoxedAnswer.Box>of() : last(BoxedAnswer.all(text.substring(from)))) {
      Mark mark = new Mark(box.content(), from + box.start(), from + box.end());
      if (isDenied(text, mark)) {
        marks.removeIf(earlier -> earlier.content().equals(mark.content()));
      } else if (!box.content().isEmpty()) { // An empty box only quotes the instruction.
        marks.add(mark);
      }
    }
    return marks;
  }

  /** "The answer is not 18" denies its box, but "the sum cannot be 18" may be the very answer. */
  private static boolean isDenied(String text, Mark box) {
    String before = text.substring(Math.max(0, box.start() - 40), box.start());
    boolean cue =
        before.contains("not")
            || before.contains("n't")
            || before.contains("rather")
            || before.contains("instead");
    return (cue && DENIED_BEFORE.matcher(before).find())
        || (text.length() - box.end() > 16
            && DENIED_AFTER
                .matcher(text)
                .region(box.end(), searchLimit(text, box.end()))
                .lookingAt());
  }

  private static List<Mark> tags(String text) {
    List<Mark> marks = new ArrayList<>();
    List<Integer> starts = positions(text, "<answer>");
    for (int start : starts) {
      int from = start + "<answer>".length();
      String rest = text.substring(from, searchLimit(text, from));
      int length = rest.indexOf("</answer>");
      // A tag that is never closed holds no answer.
      String content = rest.substring(0, Math.max(0, length));
      int end = length < 0 ? from : from + length + "</answer>".length();
      // The last two are searched for a sentence, as in "<answer>The answer is 5.</answer>".
      List<Mark> inner = marks.size() < starts.size() - 2 ? List.of() : phrases(content);
      marks.add(
          new Mark(
              inner.isEmpty()
                  ? content
                  : String.join(" or ", HedgeDetector.answers(content, inner)),
              start,
              end));
    }
    return marks;
  }

  private static List<Mark> hashes(String text) {
    List<Mark> marks = new ArrayList<>();
    for (int start : positions(text, "####")) {
      int from = start + "####".length();
      if (text.startsWith("#", from)) {
        continue;
      }
      Mark mark = clause(text, start, from);
      // Markdown's "#### Step 2" looks like GSM8K's "#### 72", but starts with a word and has a
      // body.
      boolean heading =
          HEADING.matcher(text).region(from, searchLimit(text, from)).lookingAt()
              && (hasBody(text, from) || PHRASE.matcher(mark.content()).find());
      if (!heading) {
        marks.add(mark);
      }
    }
    return marks;
  }

  private static boolean hasBody(String text, int from) {
    String rest = text.substring(from, searchLimit(text, from));
    return rest.strip().indexOf('\n') >= 0;
  }

  /** What follows each "answer is" or "Answer:" that is not denied or supposed. */
  static List<Mark> phrases(String text) {
    List<Integer> starts = new ArrayList<>(positions(text, "答案"));
    for (String word : List.of("answer", "Answer", "ANSWER")) {
      starts.addAll(positions(text, word));
    }
    starts.sort(Comparator.naturalOrder());
    List<Mark> marks = new ArrayList<>();
    for (int start : last(starts)) {
      Matcher phrase =
          PHRASE.matcher(text).region(start, searchLimit(text, start)).useTransparentBounds(true);
      if (phrase.lookingAt()
          && !DENIAL.matcher(text).region(Math.max(0, start - 50), start).find()) {
        marks.add(clause(text, start, phrase.end()));
      }
    }
    return marks;
  }

  /** The phrases that end a response's argument, such as "Final answer:" or "So the answer is". */
  static List<Mark> conclusions(String text) {
    List<Mark> marks = phrases(text);
    marks.removeIf(
        mark ->
            !CONCLUDING.matcher(text).region(Math.max(0, mark.start() - 30), mark.start()).find());
    return marks;
  }

  /** A last line "A: 18", unless the text has other lines that make it one option among several. */
  static List<Mark> lastLine(String text) {
    int start = text.stripTrailing().lastIndexOf('\n') + 1;
    if (!text.startsWith("A:", start)) {
      return List.of();
    }
    Matcher option = OPTION.matcher(text);
    for (int line = 0; line < start; line = text.indexOf('\n', line) + 1) {
      boolean word = line + 1 < start && Character.isLowerCase(text.charAt(line + 1));
      if (!word && option.region(line, start).lookingAt()) {
        return List.of();
      }
    }
    return text.indexOf("B:", start) >= 0 ? List.of() : List.of(clause(text, start, start + 2));
  }

  /** From a marker to the end of its sentence, or of the displayed formula that follows it. */
  private static Mark clause(String text, int start, int after) {
    int limit = searchLimit(text, after);
    int from = after;
    while (from < limit && LEAD.matches(text.charAt(from))) {
      from++;
    }
    if (limit == text.length() && DIGIT.matchesAllOf(text.substring(from))) {
      return new Mark(text.substring(from), start, limit);
    }
    Matcher display = DISPLAY.matcher(text).region(from, limit);
    Matcher stop =
        CLAUSE_END.matcher(text).region(display.lookingAt() ? display.end() : from, limit);
    int end = stop.find() ? stop.start() : limit;
    // Text that reaches the limit is too long for an answer, and a prefix of it must not count.
    return new Mark(
        end == limit && limit < text.length() ? "" : text.substring(from, end), start, end);
  }

  /** Whether it could be an answer with its unit, and is no sentence. */
  static boolean isShort(String content) {
    // Three words take eight characters.
    return !content.isBlank()
        && (content.length() < 8 || WORD.matcher(content).results().limit(3).count() < 3);
  }

  private static int searchLimit(String text, int from) {
    return Math.min(text.length(), from + AnswerExtraction.MAX_ANSWER_LENGTH + 100);
  }

  private static List<Integer> positions(String text, String marker) {
    List<Integer> positions = new ArrayList<>();
    for (int at = text.indexOf(marker); at >= 0; at = text.indexOf(marker, at + 1)) {
      positions.add(at);
    }
    return last(positions);
  }

  private static <T> List<T> last(List<T> all) {
    return all.subList(Math.max(0, all.size() - MAX_MARKERS), all.size());
  }
}
