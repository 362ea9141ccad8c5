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
 * Says where a file keeps multiple-choice options, and how its answers refer to one.
 *
 * @param lists fields that each hold all the options
 * @param columns fields that hold one option each, in order
 * @param firstNumber the first option's number if answers number them, and otherwise null
 */
record OptionFields(List<String> lists, List<String> columns, @Nullable Integer firstNumber)
    implements Serializable {
  private static final Pattern NUMBER = Pattern.compile("(\\d{1,2})(?:\\.0)?");

  /** One record's options, and the file's own label for each, if it has any. */
  record OptionList(List<String> texts, List<String> labels) {
    static final OptionList NONE = new OptionList(List.of(), List.of());
  }

  static OptionFields find(Source source, FieldDetector detector) {
    Predicate<String> usable =
        field ->
            detector.has(field)
                && source.promptFields().stream().noneMatch(named -> Fields.sameName(named, field));
    List<String> lists =
        source.optionsField() != null
            ? detector.require(source.optionsField())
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
              || detector
                  .values("answer")
                  .anyMatch(answer -> answer.asText().matches("[A-Ja-j]")))) {
        return new OptionFields(lists, columns, null);
      }
    }
    return new OptionFields(lists, List.of(), null);
  }

  /** Refuses options that would be left out of the prompt, or matched to the wrong answer. */
  OptionFields answeredBy(List<String> answerFields, Source source, FieldDetector detector) {
    for (String field : lists) {
      if (detector.values(field).anyMatch(value -> read(value).texts().isEmpty())) {
        throw new InputException(
            "%s: the field %s is not a list. To ask it as text, name it too with --prompt-field."
                .formatted(detector.file(), field));
      }
    }
    if (source.firstOption() != null) {
      return new OptionFields(lists, columns, source.firstOption());
    }
    boolean named = true;
    boolean numbered = true;
    Set<Integer> firsts = new HashSet<>(Set.of(0, 1));
    for (ObjectNode record : detector.records()) {
      OptionList optionList = take(record.deepCopy());
      String answer = Json.text(Fields.first(record, answerFields.toArray(String[]::new))).strip();
      Matcher digits = NUMBER.matcher(answer);
      if (!optionList.texts().isEmpty() && !answer.isEmpty()) {
        int number = digits.matches() ? Integer.parseInt(digits.group(1)) : -1;
        boolean inRange = number >= 0 && number <= optionList.texts().size();
        named &= !inRange || letter(answer, optionList).isPresent();
        numbered &= inRange;
        firsts.removeIf(first -> number < first || number - first >= optionList.texts().size());
      }
    }
    if (!named && (!numbered || firsts.size() != 1)) {
      throw new InputException(
          "%s: some answers seem to number an option, which could count from 0 or from 1. Say which with --first-option."
              .formatted(detector.file()));
    }
    return named ? this : new OptionFields(lists, columns, Iterables.getOnlyElement(firsts));
  }

  /** Takes the options out of {@code rest}. */
  OptionList take(ObjectNode rest) {
    for (String field : lists) {
      OptionList optionList = read(Fields.get(rest, field));
      if (optionList.texts().size() > 1 && optionList.texts().size() <= Choices.MOST_OPTIONS) {
        Fields.take(rest, field);
        return optionList;
      }
    }
    int count = columns.size();
    while (count > 0 && Fields.isEmpty(Fields.get(rest, columns.get(count - 1)))) {
      count--;
    }
    return count < 2
        ? OptionList.NONE
        : new OptionList(
            columns.stream()
                .limit(count)
                .map(field -> Json.text(Fields.take(rest, field)))
                .toList(),
            List.of());
  }

  /**
   * Returns the answer as the JSON of {@link Choices}, or an empty string if it names no option.
   */
  String choicesJson(String answer, OptionList optionList) {
    return letter(answer, optionList)
        .map(letter -> Json.tree(new Choices(letter, optionList.texts())).toString())
        .orElse("");
  }

  /** Returns the letter of the option that {@code answer} names. */
  private Optional<String> letter(String answer, OptionList optionList) {
    Matcher digits = NUMBER.matcher(answer);
    int index =
        firstNumber != null && digits.matches()
            ? Integer.parseInt(digits.group(1)) - firstNumber
            : Iterables.indexOf(optionList.labels(), answer::equalsIgnoreCase);
    if (index >= 0 && index < optionList.texts().size()) {
      return Optional.of(Choices.letter(index));
    }
    return firstNumber != null && digits.matches()
        ? Optional.empty()
        : Choices.named(answer, optionList.texts());
  }

  /** Reads a list of texts or of {label, text}, ARC's two lists, or a map from label to text. */
  private static OptionList read(JsonNode field) {
    JsonNode value = Fields.decoded(field);
    if (value.path("text").isArray()) {
      return new OptionList(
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
      return new OptionList(texts(labels.stream().map(value::path)), labels);
    }
    if (value.path(0).has("text")) {
      return new OptionList(
          texts(value.valueStream().map(option -> option.path("text"))),
          texts(value.valueStream().map(option -> option.path("label"))));
    }
    return new OptionList(Choices.unlettered(texts(value.valueStream())), List.of());
  }

  private static List<String> texts(Stream<JsonNode> values) {
    return values.map(Json::text).toList();
  }
}
