package whetstone.internal.curation.source;

import java.io.Serializable;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.InputException;
import whetstone.internal.verify.AnswerLayout;
import whetstone.internal.verify.Verifiers;

/**
 * Which of a file's fields hold what. Each list has the spellings that the file uses for one thing;
 * a record has at most one of them, or the same value in all.
 *
 * @param prompt parts that are joined with a blank line between them, such as context and question
 * @param tests the layout of tests or constraints, which then stand for the answer
 * @param benchmark whether the file is a benchmark, whose items need no answers
 */
record FieldLayout(
    List<List<String>> prompt,
    OptionFields options,
    List<String> answer,
    List<String> solution,
    @Nullable AnswerLayout tests,
    boolean benchmark)
    implements Serializable {
  static final List<String> PROMPTS = List.of("prompt", "question", "problem", "messages");

  /** These often mean something else, so they count only where the file has none of the others. */
  static final List<String> VAGUE_PROMPTS = List.of("query", "instruction", "input", "text");

  /** These count only where the file has none of those either. */
  static final List<String> RARE_PROMPTS =
      List.of("context_messages", "conversations", "problem_statement", "description");

  private static final List<String> CONTEXTS = List.of("context", "body", "passage");
  private static final List<String> ANSWERS =
      List.of("answer", "final_answer", "ground_truth", "reward_model.ground_truth");
  private static final List<String> VAGUE_ANSWERS = List.of("target", "label");
  private static final List<String> RARE_ANSWERS =
      List.of("answerKey", "answer_key", "correct_answer", "expected_answer", "gold");

  /** Finds the layout, and refuses one that is missing or ambiguous. */
  static FieldLayout find(Source source, FieldDetector survey, boolean benchmark) {
    List<List<String>> prompt = prompt(source, survey);
    source.where().keySet().forEach(survey::named);
    if (source.domainField() != null) {
      survey.named(source.domainField());
    }
    OptionFields options = OptionFields.find(source, survey);
    try {
      return withAnswers(source, survey, prompt, options, benchmark);
    } catch (InputException e) {
      if (!benchmark || source.answerField() != null) {
        throw e;
      }
      return new FieldLayout(prompt, options, List.of(), List.of(), null, true);
    }
  }

  private static List<List<String>> prompt(Source source, FieldDetector survey) {
    if (!source.promptFields().isEmpty()) {
      return source.promptFields().stream().map(survey::named).toList();
    }
    List<String> question = survey.usual("prompt", PROMPTS, VAGUE_PROMPTS);
    question = question.isEmpty() ? survey.usual("prompt", RARE_PROMPTS, List.of()) : question;
    if (question.isEmpty()) {
      throw survey.missing("prompt");
    }
    return Stream.concat(CONTEXTS.stream().filter(survey::has).map(List::of), Stream.of(question))
        .toList();
  }

  /** Returns the first layout that the file has, of the named verifier or else of any. */
  private static @Nullable AnswerLayout answerLayout(
      FieldDetector survey, @Nullable String verifier) {
    return Verifiers.builtIns().stream()
        .filter(each -> verifier == null || verifier.equals(each.name()))
        .flatMap(each -> each.layouts().stream())
        .sorted(Comparator.comparing(AnswerLayout::isGeneric))
        .filter(layout -> layout.matches(survey))
        .findFirst()
        .orElse(null);
  }

  private static FieldLayout withAnswers(
      Source source,
      FieldDetector survey,
      List<List<String>> prompt,
      OptionFields options,
      boolean benchmark) {
    AnswerLayout tests =
        source.answerField() == null ? answerLayout(survey, source.verifier()) : null;
    List<String> solution =
        source.solutionField() != null
            ? survey.named(source.solutionField())
            : survey.usual(
                "solution",
                List.of("solution"),
                tests == null ? List.of() : tests.solutionFields());
    if (tests != null) {
      return new FieldLayout(prompt, options, List.of(), solution, tests, benchmark);
    }
    List<String> answer =
        source.answerField() != null
            ? survey.named(source.answerField())
            : survey.usual("answer", ANSWERS, VAGUE_ANSWERS);
    if (answer.isEmpty() && solution.isEmpty()) {
      answer = survey.usual("answer", RARE_ANSWERS, List.of());
    }
    List<String> question = prompt.get(prompt.size() - 1);
    if (answer.isEmpty()
        && solution.isEmpty()
        && question.stream().flatMap(survey::values).noneMatch(ChatBuilder::holdsItsAnswer)) {
      throw survey.missing("answer");
    }
    return new FieldLayout(
        prompt, options.answeredBy(answer, source, survey), answer, solution, null, benchmark);
  }
}
