package whetstone.internal.verify;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import whetstone.internal.core.Choices;
import whetstone.verify.Verifier;

/**
 * A verifier that ships with Whetstone, and tells the rest of the pipeline about its problems:
 * which rows ingest should give it, and what its answers are like.
 *
 * <p>To add one, implement this interface and append the class to {@code
 * META-INF/services/whetstone.verify.Verifier}. Ingest asks the verifiers from the last line of
 * that file to the first, and takes the first that recognises a row. Every method here is optional.
 */
public interface BuiltInVerifier extends Verifier {
  /** A property of a verifier's problems that another step depends on. */
  enum Trait {
    /** The prompt is a question in prose, so ingest drops it if it refers to a missing picture. */
    PROSE_QUESTION,
    /** The answer is one value, so ingest drops proofs and prompts with several questions. */
    SINGLE_VALUE,
    /** There are few possible answers, so dedupe takes equal answers as no sign of a copy. */
    FEW_ANSWERS,
    /** The verifier takes rows with options, whose answer ingest stores as {@link Choices}. */
    MULTIPLE_CHOICE,
    /** The answer is a set of tests or rules, which decontam does not compare. */
    ANSWER_IS_TESTS
  }

  default Set<Trait> traits() {
    return Set.of();
  }

  /** Returns the dataset layouts that spread this verifier's answer over fields of their own. */
  default List<AnswerLayout> layouts() {
    return List.of();
  }

  /**
   * Returns the answer to store if the answer field holds this verifier's structured data, such as
   * tests. Ingest then looks in it for no final answer and no option.
   *
   * @param mayConvert false if the user named another verifier, which needs the field as written
   */
  default Optional<String> structuredAnswer(JsonNode field, boolean mayConvert) {
    return Optional.empty();
  }

  /** Returns whether a row with this plain final answer belongs to this verifier. */
  default boolean recognises(String answer) {
    return false;
  }

  /**
   * Returns a response that gives {@code answer}, so that a majority vote can compare two answers
   * by verifying one against the other. It is empty if this verifier's answers cannot be voted on.
   */
  default Optional<String> responseStating(String answer) {
    return Optional.empty();
  }
}
