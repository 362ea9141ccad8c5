package whetstone.internal.curation.source;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import whetstone.internal.curation.Choices;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.dataset.Location;

/**
 * Which of a file's fields hold what. Each list has the spellings that the file uses for one thing;
 * a record has at most one of them, or the same value in all.
 *
 * @param prompt parts that are joined with a blank line between them, such as context and question
 */
record Layout(
    List<List<String>> prompt, List<String> options, List<String> answer, List<String> solution)
    implements Serializable {

  static final List<String> PROMPTS = List.of("prompt", "question", "problem", "messages");

  /** These often mean something else, so they count only where the file has none of the others. */
  static final List<String> VAGUE_PROMPTS = List.of("query", "instruction", "input", "text");

  private static final List<String> CONTEXTS = List.of("context", "body", "passage");
  private static final List<String> OPTIONS = List.of("options", "choices");
  private static final List<String> ANSWERS =
      List.of("answer", "final_answer", "ground_truth", "reward_model.ground_truth");
  private static final List<String> VAGUE_ANSWERS = List.of("target", "label");

  /** Finds the layout in a file's first records, and refuses one that is missing or ambiguous. */
  static Layout find(Source source, List<ObjectNode> sample, boolean needsAnswers) {
    Search search = new Search(source.file(), sample);
    List<List<String>> prompt = new ArrayList<>();
    source.promptFields().forEach(field -> prompt.add(search.named(field)));
    if (prompt.isEmpty()) {
      List<String> question = search.usual("prompt", PROMPTS, VAGUE_PROMPTS);
      if (question.isEmpty()) {
        throw search.missing("prompt");
      }
      CONTEXTS.stream().filter(search::holds).forEach(context -> prompt.add(List.of(context)));
      prompt.add(question);
    }
    source.where().keySet().forEach(search::named);
    List<String> options =
        OPTIONS.stream()
            .filter(search::holds)
            .filter(
                field ->
                    source.promptFields().stream()
                        .noneMatch(named -> Fields.sameName(named, field)))
            .toList();
    if (!needsAnswers) {
      return new Layout(prompt, options, List.of(), List.of());
    }
    List<String> solution =
        source.solutionField() != null
            ? search.named(source.solutionField())
            : search.usual("solution", List.of("solution"), List.of());
    List<String> answer =
        source.answerField() != null
            ? search.named(source.answerField())
            : search.usual("answer", ANSWERS, VAGUE_ANSWERS);
    if (answer.isEmpty() && solution.isEmpty()) {
      throw search.missing("answer");
    }
    options.forEach(field -> search.checkOptions(field, answer));
    return new Layout(prompt, options, answer, solution);
  }

  private record Search(Location file, List<ObjectNode> sample) {
    boolean holds(String field) {
      return sample.stream().anyMatch(record -> !Json.text(Fields.get(record, field)).isBlank());
    }

    List<String> named(String field) {
      if (sample.stream().allMatch(record -> Fields.get(record, field).isMissingNode())) {
        throw new InputException("%s has no field %s (found: %s).".formatted(file, field, found()));
      }
      return List.of(field);
    }

    List<String> usual(String role, List<String> names, List<String> vagueNames) {
      List<String> held =
          (names.stream().anyMatch(this::holds) ? names : vagueNames)
              .stream().filter(this::holds).toList();
      for (ObjectNode record : sample) {
        if (held.stream()
                .map(field -> Json.text(Fields.get(record, field)).strip())
                .filter(text -> !text.isEmpty())
                .distinct()
                .count()
            > 1) {
          throw new InputException(
              "%s has several fields that could be the %s: %s (found: %s). Name one with --%s-field."
                  .formatted(file, role, String.join(", ", held), found(), role));
        }
      }
      return held;
    }

    /** Refuses options that would be left out of the prompt, or matched to the wrong answer. */
    void checkOptions(String field, List<String> answerFields) {
      for (ObjectNode record : sample) {
        JsonNode options = Fields.get(record, field);
        if (!options.isArray() && !Json.text(options).isBlank()) {
          throw new InputException(
              "%s: the field %s is not a list. To ask it as text, name it too with --prompt-field."
                  .formatted(file, field));
        }
        List<String> texts = Choices.unlettered(options.valueStream().map(Json::text).toList());
        for (String answerField : answerFields) {
          String answer = Json.text(Fields.get(record, answerField)).strip();
          if (answer.matches("\\d")
              && Integer.parseInt(answer) <= texts.size()
              && texts.size() > 1
              && !texts.contains(answer)) {
            throw new InputException(
                "%s: the answer %s seems to number an option, which could count from 0 or from 1. Give each answer as its option's letter or text."
                    .formatted(file, answer));
          }
        }
      }
    }

    InputException missing(String role) {
      return new InputException(
          "%s has no %s field (found: %s). Name it with --%s-field."
              .formatted(file, role, found(), role));
    }

    private String found() {
      Set<String> names = new LinkedHashSet<>();
      sample.forEach(record -> record.fieldNames().forEachRemaining(names::add));
      return names.stream()
          .map(name -> holds(name) ? name : name + " (empty)")
          .collect(Collectors.joining(", "));
    }
  }
}
