package whetstone.internal.verify.label;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Streams;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import whetstone.internal.core.Choices;
import whetstone.internal.core.Json;
import whetstone.internal.verify.AnswerExtraction;
import whetstone.internal.verify.BuiltInVerifier;
import whetstone.internal.verify.ReasoningParser;
import whetstone.verify.Verdict;

/** Checks an answer that is a word such as "true", or an option named by its letter or its text. */
public final class LabelVerifier implements BuiltInVerifier {
  private static final Pattern WORDS = Pattern.compile("\\p{L}{3,}+[\\p{L} ]*+");
  private static final Pattern ONE_WORD = Pattern.compile("\\p{L}++");
  private static final Pattern PHRASE =
      Pattern.compile(
          "(?iU)\\b(?:answer(?: to th\\w++ \\w++)?|(?:correct|right|best|final) (?:option|choice|label))"
              + "[*\"]{0,2}(?: (?:is|(?:would|should|must|will) be)(?: therefore| thus)?\\b\\*{0,2}:?|:)");
  private static final Pattern DENIAL =
      Pattern.compile(
          "(?iU)(?:\\b(?:not|never|doubt|whether|if|unless|suppose|wrong|incorrect)|n['’]t)\\b[\\w ]*+\\z");
  private static final Pattern CONCLUSION =
      Pattern.compile(
          "(?i)(?:(?:so|thus|therefore|hence|that),? )?(?:(?:the|this) (?:\\w++ )?"
              + "(?:statement|claim|conclusion|hypothesis)(?:,? [\"“'].*[\"”'],?)? is:? (?<truth>.++)"
              + "|(?<option>(?:option|choice) \\(?[a-z]\\)?) is (?:correct|the (?:correct )?answer)\\.?"
              + "|(?:conclusion: |I (?:choose|pick) )?(?<alone>.++))");
  private static final Pattern SENTENCE_END = Pattern.compile("(?<=[.!]) (?=\\p{Lu})");
  private static final Pattern DECORATION =
      Pattern.compile("\\*\\*|__|\\\\(?:text(?:bf|it)?|math(?:rm|bf))(?=\\{)|[{}]|^[\\s>#]++");

  @Override
  public String name() {
    return "label";
  }

  @Override
  public int version() {
    return 2;
  }

  @Override
  public String instruction() {
    return "Reason step by step, and end with \"Answer:\" followed by your answer alone.";
  }

  @Override
  public Set<Trait> traits() {
    return Set.of(Trait.PROSE_QUESTION, Trait.FEW_ANSWERS, Trait.MULTIPLE_CHOICE);
  }

  @Override
  public boolean recognises(String answer) {
    return WORDS.matcher(answer).matches();
  }

  @Override
  public Optional<String> responseStating(String answer) {
    return Optional.of("Answer: " + answer);
  }

  @Override
  public Verdict verify(String answer, String response) {
    LabelSet labels = labels(answer);
    if (labels.right().isEmpty()) {
      return Verdict.undecided("bad_reference");
    }
    AnswerExtraction extraction = AnswerExtraction.of(response);
    String text = ReasoningParser.of(response).orElse("");
    if (text.isEmpty() || (extraction.marked() && extraction.answers().isEmpty())) {
      return Verdict.noAnswer();
    }
    // Extraction stops at a sentence's end, which would read "B. True" or "B. Or C" as B.
    List<String> lines = afterPhrase(text);
    boolean phrased =
        !lines.isEmpty()
            && (!extraction.marked()
                || extraction.answers().stream()
                    .allMatch(AnswerExtraction.bare(lines.get(0))::startsWith));
    if (phrased) {
      return judge(labels, lines.get(0), alone(labels, lines), true);
    }
    if (extraction.marked()) {
      return marked(labels, extraction.answers());
    }
    String given = String.join(", ", extraction.answers());
    Optional<String> whole = labels.named(given);
    Optional<String> found = whole.isEmpty() && labels.closed() ? unmarked(labels, text) : whole;
    return judge(
        labels,
        whole.isPresent() ? given : found.orElse(given),
        found,
        ONE_WORD.matcher(given).matches());
  }

  /**
   * Judges marked answers. Several labels are wrong, but a value followed by its option, as in "88
   * ml" and "(J)", is one answer.
   */
  private static Verdict marked(LabelSet labels, List<String> answers) {
    String given = String.join(", ", answers);
    List<Optional<String>> stated = answers.stream().map(one -> stated(labels, one)).toList();
    Optional<String> last = stated.get(stated.size() - 1);
    boolean hedged =
        last.isPresent()
            && IntStream.range(0, answers.size())
                .filter(index -> !stated.get(index).equals(last))
                .anyMatch(
                    index ->
                        labels.options().isEmpty()
                            || stated.get(index).isPresent()
                            || labels.mentionsOther(last.get(), answers.get(index)));
    return hedged ? Verdict.of(false, given) : judge(labels, given, last, true);
  }

  /** Without options, whatever is offered as the answer is one, and wrong if it names no label. */
  private static Verdict judge(
      LabelSet labels, String given, Optional<String> label, boolean offered) {
    return label.isPresent() || (offered && labels.options().isEmpty())
        ? Verdict.of(label.equals(Optional.of(labels.right())), AnswerExtraction.bare(given))
        : Verdict.noAnswer();
  }

  /** A label may itself hold what looks like decoration, as {@code __init__} does. */
  private static Optional<String> stated(LabelSet labels, String line) {
    return labels
        .named(line)
        .or(() -> labels.stated(plain(line)))
        .or(() -> concluded(labels, plain(line)));
  }

  /** What the first line states, unless the next goes on to another label, as a list would. */
  private static Optional<String> alone(LabelSet labels, List<String> lines) {
    return stated(labels, lines.get(0))
        .filter(label -> lines.size() < 2 || !labels.offersOther(label, plain(lines.get(1))));
  }

  /** The first two lines after the last "Answer:" or the like that is not denied or supposed. */
  private static List<String> afterPhrase(String text) {
    Matcher denial = DENIAL.matcher(text);
    return Streams.findLast(
            PHRASE
                .matcher(text)
                .results()
                .filter(at -> !denial.region(Math.max(0, at.start() - 30), at.start()).find()))
        .map(phrase -> lines(text.substring(phrase.end())))
        .map(lines -> lines.subList(0, Math.min(2, lines.size())))
        .orElse(List.of());
  }

  /** Finds a label in a concluding sentence, or else at the start if no other label follows. */
  private static Optional<String> unmarked(LabelSet labels, String text) {
    List<String> lines = lines(text);
    if (lines.isEmpty()) {
      return Optional.empty();
    }
    List<String> closing =
        lines.subList(Math.max(0, lines.size() - 2), lines.size()).stream()
            .map(LabelVerifier::plain)
            .flatMap(
                line ->
                    labels.named(line).isPresent()
                        ? Stream.of(line)
                        : SENTENCE_END.splitAsStream(line))
            .toList();
    String last = closing.get(closing.size() - 1);
    // A label right before the closing one makes that the end of a list.
    String before = closing.size() > 1 ? closing.get(closing.size() - 2) : "";
    Optional<String> above =
        lines.size() > 1 ? labels.stated(plain(lines.get(lines.size() - 2))) : Optional.empty();
    return concluded(labels, last)
        .filter(label -> labels.named(last).isEmpty() || above.orElse(label).equals(label))
        .filter(
            label -> !labels.offersOther(label, before) && !before.matches("(?i)(?:.* )?or\\W*+"))
        .or(() -> labels.opening(plain(lines.get(0)), text));
  }

  private static Optional<String> concluded(LabelSet labels, String sentence) {
    Matcher parts = CONCLUSION.matcher(sentence);
    if (!parts.matches()) {
      return Optional.empty();
    }
    if (parts.group("truth") != null) {
      return labels.stated(parts.group("truth"));
    }
    return labels.named(parts.group(parts.group("option") != null ? "option" : "alone"));
  }

  /** The lines that have a word, each cut to an answer's length. */
  private static List<String> lines(String text) {
    return text.lines()
        .filter(line -> line.codePoints().anyMatch(Character::isLetterOrDigit))
        .map(line -> line.substring(0, Math.min(line.length(), AnswerExtraction.MAX_ANSWER_LENGTH)))
        .toList();
  }

  private static String plain(String line) {
    return DECORATION
        .matcher(line)
        .replaceAll("")
        .replaceAll("(?:\\\\[ ,;]|[\\h~])++", " ")
        .strip();
  }

  /** The right label is empty if the answer is unusable. */
  private static LabelSet labels(String answer) {
    if (!answer.startsWith("{")) {
      return LabelSet.word(answer.length() > AnswerExtraction.MAX_ANSWER_LENGTH ? "" : answer);
    }
    try {
      JsonNode json = Json.parse(answer);
      List<String> options = json.path("options").valueStream().map(Json::text).toList();
      return options.size() > Choices.MOST_OPTIONS
          ? LabelSet.word("")
          : new LabelSet(Choices.named(json.path("choice").asText(), options).orElse(""), options);
    } catch (JsonProcessingException e) {
      return LabelSet.word("");
    }
  }
}
