package whetstone.internal.curation.source;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import java.io.Serializable;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Choices;
import whetstone.internal.core.Fields;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;

/**
 * Where a file keeps the options of multiple choice, and how its answers name one.
 *
 * @param lists fields that each hold all the options
 * @param columns fields that hold one option each, in order
 * @param firstNumber the first option's number if answers number them, and otherwise null
 */
record OptionFields(List<String> lists, List<String> columns, @Nullable Integer firstNumber)
    implements Serializable {
  private static final Pattern NUMBER = Pattern.compile("(\\d{1,2})(?:\\.0)?");

  /** One record's options, and the file's own label for each, if it has any. */
  record Offered(List<String> texts, List<String> labels) {
    static final Offered NONE = new Offered(List.of(), List.of());
  }

  static OptionFields find(Source source, FieldDetector survey) {
    Predicate<String> usable =
        field ->
            survey.has(field)
                && source.promptFields().stream().noneMatch(named -> Fields.sameName(named, field));
    List<String> lists =
        source.optionsField() != null
            ? survey.named(source.optionsField())
            : Stream.of("options", "choices").filter(usable).toList();
    for (String prefix : lists.isEmpty() ? List.of("option_", "choice_", "") : List.<String>of()) {
      List<String> columns =
          IntStream.range(0, Choices.MOST_OPTIONS)
              .mapToObj(index -> prefix + Choices.letter(index))
              .takeWhile(usable)
              .toList();
      // Fields named a and b may be operands; they are options if the answers are letters.
      if (columns.size() > 1
          && (!prefix.isEmpty()
              || survey.values("answer").anyMatch(answer -> answer.asText().matches("[A-Ja-j]")))) {
        return new OptionFields(lists, columns, null);
      }
    }
    return new OptionFields(lists, List.of(), null);
  }

  /** Refuses options that would be left out of the prompt, or matched to the wrong answer. */
  OptionFields answeredBy(List<String> answerFields, Source source, FieldDetector survey) {
    for (String field : lists) {
      if (survey.values(field).anyMatch(value -> read(value).texts().isEmpty())) {
        throw new InputException(
            "%s: the field %s is not a list. To ask it as text, name it too with --prompt-field."
                .formatted(survey.file(), field));
      }
    }
    if (source.firstOption() != null) {
      return new OptionFields(lists, columns, source.firstOption());
    }
    boolean named = true;
    boolean numbered = true;
    Set<Integer> firsts = new HashSet<>(Set.of(0, 1));
    for (ObjectNode record : survey.records()) {
      Offered offered = take(record.deepCopy());
      String answer = Json.text(Fields.first(record, answerFields.toArray(String[]::new))).strip();
      Matcher digits = NUMBER.matcher(answer);
      if (!offered.texts().isEmpty() && !answer.isEmpty()) {
        int number = digits.matches() ? Integer.parseInt(digits.group(1)) : -1;
        boolean inRange = number >= 0 && number <= offered.texts().size();
        named &= !inRange || letter(answer, offered).isPresent();
        numbered &= inRange;
        firsts.removeIf(first -> number < first || number - first >= offered.texts().size());
      }
    }
    if (!named && (!numbered || firsts.size() != 1)) {
      throw new InputException(
          "%s: some answers seem to number an option, which could count from 0 or from 1. Say which with --first-option."
              .formatted(survey.file()));
    }
    return named ? this : new OptionFields(lists, columns, Iterables.getOnlyElement(firsts));
  }

  /** Takes the options out of {@code rest}. */
  Offered take(ObjectNode rest) {
    for (String field : lists) {
      Offered offered = read(Fields.get(rest, field));
      if (offered.texts().size() > 1 && offered.texts().size() <= Choices.MOST_OPTIONS) {
        Fields.take(rest, field);
        return offered;
      }
    }
    int count = columns.size();
    while (count > 0 && Fields.isEmpty(Fields.get(rest, columns.get(count - 1)))) {
      count--;
    }
    return count < 2
        ? Offered.NONE
        : new Offered(
            columns.stream()
                .limit(count)
                .map(field -> Json.text(Fields.take(rest, field)))
                .toList(),
            List.of());
  }

  /**
   * Returns the answer as the JSON of {@link Choices}, or an empty string if it names no option.
   */
  String choicesJson(String answer, Offered offered) {
    return letter(answer, offered)
        .map(letter -> Json.tree(new Choices(letter, offered.texts())).toString())
        .orElse("");
  }

  /** Returns the letter of the option that {@code answer} names. */
  private Optional<String> letter(String answer, Offered offered) {
    Matcher digits = NUMBER.matcher(answer);
    int index =
        firstNumber != null && digits.matches()
            ? Integer.parseInt(digits.group(1)) - firstNumber
            : Iterables.indexOf(offered.labels(), answer::equalsIgnoreCase);
    if (index >= 0 && index < offered.texts().size()) {
      return Optional.of(Choices.letter(index));
    }
    return firstNumber != null && digits.matches()
        ? Optional.empty()
        : Choices.named(answer, offered.texts());
  }

  /** A list of texts or of {label, text}, ARC's lists of labels and texts, or a map by label. */
  private static Offered read(JsonNode field) {
    JsonNode value = Fields.decoded(field);
    if (value.path("text").isArray()) {
      return new Offered(
          texts(value.path("text").valueStream()), texts(value.path("label").valueStream()));
    }
    if (value.isObject()) {
      List<String> labels =
          value.properties().stream()
              .filter(option -> !option.getValue().isNull())
              .map(Map.Entry::getKey)
              .toList();
      labels =
          labels.stream().allMatch(label -> label.length() == 1)
              ? labels.stream().sorted().toList()
              : labels;
      return new Offered(texts(labels.stream().map(value::path)), labels);
    }
    if (value.path(0).has("text")) {
      return new Offered(
          texts(value.valueStream().map(option -> option.path("text"))),
          texts(value.valueStream().map(option -> option.path("label"))));
    }
    return new Offered(Choices.unlettered(texts(value.valueStream())), List.of());
  }

  private static List<String> texts(Stream<JsonNode> values) {
    return values.map(Json::text).toList();
  }
}
