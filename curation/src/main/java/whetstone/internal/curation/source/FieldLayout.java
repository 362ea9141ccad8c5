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
 * Says which of a file's fields hold the prompt, the options, the answer and the solution. Each
 * list has the file's names for one part; a record uses one of them, or has the same value in all.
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
  static FieldLayout find(Source source, FieldDetector detector, boolean benchmark) {
    List<List<String>> prompt = prompt(source, detector);
    source.where().keySet().forEach(detector::require);
    if (source.domainField() != null) {
      detector.require(source.domainField());
    }
    OptionFields options = OptionFields.find(source, detector);
    try {
      return withAnswers(source, detector, prompt, options, benchmark);
    } catch (InputException e) {
      if (!benchmark || source.answerField() != null) {
        throw e;
      }
      return new FieldLayout(prompt, options, List.of(), List.of(), null, true);
    }
  }

  private static List<List<String>> prompt(Source source, FieldDetector detector) {
    if (!source.promptFields().isEmpty()) {
      return source.promptFields().stream().map(detector::require).toList();
    }
    List<String> question = detector.findField("prompt", PROMPTS, VAGUE_PROMPTS);
    question =
        question.isEmpty() ? detector.findField("prompt", RARE_PROMPTS, List.of()) : question;
    if (question.isEmpty()) {
      throw detector.missing("prompt");
    }
    return Stream.concat(CONTEXTS.stream().filter(detector::has).map(List::of), Stream.of(question))
        .toList();
  }

  /** Returns the first layout that the file has, of the named verifier or else of any. */
  private static @Nullable AnswerLayout answerLayout(
      FieldDetector detector, @Nullable String verifier) {
    return Verifiers.builtIns().stream()
        .filter(each -> verifier == null || verifier.equals(each.name()))
        .flatMap(each -> each.layouts().stream())
        .sorted(Comparator.comparing(AnswerLayout::isGeneric))
        .filter(layout -> layout.matches(detector))
        .findFirst()
        .orElse(null);
  }

  private static FieldLayout withAnswers(
      Source source,
      FieldDetector detector,
      List<List<String>> prompt,
      OptionFields options,
      boolean benchmark) {
    AnswerLayout tests =
        source.answerField() == null ? answerLayout(detector, source.verifier()) : null;
    List<String> solution =
        source.solutionField() != null
            ? detector.require(source.solutionField())
            : detector.findField(
                "solution",
                List.of("solution"),
                tests == null ? List.of() : tests.solutionFields());
    if (tests != null) {
      return new FieldLayout(prompt, options, List.of(), solution, tests, benchmark);
    }
    List<String> answer =
        source.answerField() != null
            ? detector.require(source.answerField())
            : detector.findField("answer", ANSWERS, VAGUE_ANSWERS);
    if (answer.isEmpty() && solution.isEmpty()) {
      answer = detector.findField("answer", RARE_ANSWERS, List.of());
    }
    List<String> question = prompt.get(prompt.size() - 1);
    if (answer.isEmpty()
        && solution.isEmpty()
        && question.stream().flatMap(detector::values).noneMatch(ChatBuilder::containsAnswer)) {
      throw detector.missing("answer");
    }
    return new FieldLayout(
        prompt, options.answeredBy(answer, source, detector), answer, solution, null, benchmark);
  }
}
