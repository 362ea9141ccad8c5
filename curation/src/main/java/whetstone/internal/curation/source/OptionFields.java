package whetstone.internal.curation.source;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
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

  private static final Pattern NUMBER_LIST = Pattern.compile("\\[\\d{1,2}(?:, ?\\d{1,2}){0,25}]");
  private static final Pattern RANGE = Pattern.compile("(\\d{1,2})-(\\d{1,2})");
  private static final List<String> LISTS =
      List.of("options", "choices", "question.choices", "answer_choices", "endings");

  /** One record's options, and the file's own label for each, if it has any. */
  record OptionList(List<String> texts, List<String> labels) {
    static final OptionList NONE = new OptionList(List.of(), List.of());
  }

  static OptionFields find(Source source, FieldDetector detector) {
    String named = source.optionsField();
    if (named != null) {
      List<String> several = detector.has(named) ? List.of() : severalFields(named);
      several.forEach(detector::require);
      return new OptionFields(
          several.isEmpty() ? detector.require(named) : List.of(), several, null);
    }
    Predicate<String> usable =
        field ->
            detector.has(field)
                && source.promptFields().stream()
                    .noneMatch(prompt -> Fields.sameName(prompt, field));
    List<String> lists = LISTS.stream().filter(usable).toList();
    if (!lists.isEmpty()) {
      return new OptionFields(lists, List.of(), null);
    }
    boolean lettered =
        Stream.concat(Stream.ofNullable(source.answerField()), FieldLayout.ANSWER_COLUMNS.stream())
            .flatMap(detector::values)
            .anyMatch(answer -> answer.asText().matches("[A-Ja-j]"));
    List<IntFunction<String>> namings = new ArrayList<>();
    for (String prefix : List.of("option_", "choice_", "option", "choice", "op")) {
      namings.add(index -> prefix + Choices.letter(index));
      int first = detector.has(prefix + 0) ? 0 : 1;
      namings.add(index -> prefix + (index + first));
    }
    // Fields named a and b may be operands; they are options if the answers are letters.
    if (lettered) {
      namings.add(Choices::letter);
    }
    if (lettered && TableReader.areNumbers(source.promptFields())) {
      int prompt = Integer.parseInt(Iterables.getLast(source.promptFields()));
      namings.add(index -> Integer.toString(prompt + 1 + index));
    }
    for (IntFunction<String> naming : namings) {
      List<String> columns =
          IntStream.range(0, Choices.MOST_OPTIONS)
              .mapToObj(naming)
              .takeWhile(usable.and(field -> !field.equals(source.answerField())))
              .toList();
      if (columns.size() > 1) {
        return new OptionFields(List.of(), columns, null);
      }
    }
    return new OptionFields(List.of(), List.of(), null);
  }

  /** Reads a range of columns such as {@code 2-5}, or a list of fields such as {@code x,y,z}. */
  private static List<String> severalFields(String named) {
    Matcher range = RANGE.matcher(named);
    if (range.matches()) {
      return IntStream.rangeClosed(
              Integer.parseInt(range.group(1)), Integer.parseInt(range.group(2)))
          .mapToObj(Integer::toString)
          .toList();
    }
    return named.contains(",") ? Splitter.on(',').trimResults().splitToList(named) : List.of();
  }

  /** Returns the items of an answer such as {@code [0,2]}, or else the answer alone. */
  private static List<String> items(String answer) {
    return NUMBER_LIST.matcher(answer).matches()
        ? Splitter.on(CharMatcher.anyOf("[], ")).omitEmptyStrings().splitToList(answer)
        : List.of(answer);
  }

  /** Refuses options that would be left out of the prompt, or matched to the wrong answer. */
  OptionFields answeredBy(List<String> answerFields, Source source, FieldDetector detector) {
    for (String field : lists) {
      long unread = detector.values(field).filter(value -> read(value).texts().isEmpty()).count();
      // A few such rows are dropped one by one.
      if (unread * 10 > detector.values(field).count()) {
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
      String given =
          AnswerText.of(Fields.first(record, answerFields.toArray(String[]::new)), false);
      if (optionList.texts().isEmpty()
          || given.isEmpty()
          || AnswerText.isPlaceholder(given, false)) {
        continue;
      }
      for (String answer :
          Choices.named(given, optionList.texts()).isPresent() ? List.of(given) : items(given)) {
        Matcher digits = NUMBER.matcher(answer);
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

  /** Returns whether {@code rest} still has options as text, which {@link #take} could not read. */
  boolean areLeftIn(ObjectNode rest) {
    return lists.stream()
        .map(field -> Fields.get(rest, field))
        .anyMatch(
            value ->
                !Fields.isEmpty(value)
                    && read(value).texts().isEmpty()
                    && Fields.decodedList(value).isTextual());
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
    List<String> texts = optionList.texts();
    Optional<Set<String>> letters = letter(answer, optionList).map(Set::of);
    List<Optional<String>> each =
        items(answer).stream().map(item -> letter(item, optionList)).toList();
    if (letters.isEmpty() && each.stream().allMatch(Optional::isPresent)) {
      letters = Optional.of(each.stream().map(Optional::orElseThrow).collect(Collectors.toSet()));
    }
    if (letters.isEmpty() && firstNumber == null) {
      // Several right options may be a list of their texts.
      JsonNode list = Fields.decodedList(TextNode.valueOf(answer));
      String joined =
          AnswerText.isTextList(list) ? String.join("; ", texts(list.valueStream())) : answer;
      letters = Choices.allNamed(joined, texts).or(() -> InlineOptions.byText(answer, texts));
    }
    return letters.map(right -> Json.tree(Choices.of(right, texts)).toString()).orElse("");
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

  /**
   * Reads a list of texts or of {label, text}, ARC's two lists, a map from label to text, or
   * lettered text.
   */
  private static OptionList read(JsonNode field) {
    JsonNode value = Fields.decodedList(field);
    if (value.isTextual()) {
      return new OptionList(InlineOptions.ofField(value.asText()), List.of());
    }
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
