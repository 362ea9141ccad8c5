package whetstone.internal.verify.math;

import java.util.Optional;
import java.util.Set;
import whetstone.internal.core.Help;
import whetstone.internal.core.Key;
import whetstone.internal.core.Settings;
import whetstone.internal.verify.AnswerExtraction;
import whetstone.internal.verify.AnswerMarkers.Format;
import whetstone.internal.verify.ConfigurableVerifier;
import whetstone.verify.Verdict;

/**
 * Checks an answer that is a number, an expression or a structure of them, in any equivalent form.
 */
public final class MathVerifier extends ConfigurableVerifier<MathVerifier.Options> {

  record Options(
      @Help("Read an answer only where format says to put it.") @Key(name = "strict")
          boolean strict,
      @Help("Where the instruction asks for the answer.") @Key(name = "format", fallback = "boxed")
          Format format) {}

  public MathVerifier() {
    this(Settings.NONE);
  }

  private MathVerifier(Settings settings) {
    super(Options.class, settings, MathVerifier::new);
  }

  @Override
  public String name() {
    return "math";
  }

  @Override
  public int version() {
    return 2;
  }

  @Override
  public String instruction() {
    return "Reason step by step, and put your final answer "
        + switch (options.format) {
          case BOXED -> "in \\boxed{}.";
          case HASHES -> "on the last line, after ####.";
          case TAGS -> "between <answer> and </answer>.";
        };
  }

  @Override
  public Set<Trait> traits() {
    return Set.of(Trait.PROSE_QUESTION, Trait.SINGLE_VALUE);
  }

  /** Takes every row that no other verifier recognises, since this one is asked last. */
  @Override
  public boolean recognises(String answer) {
    return true;
  }

  @Override
  public Optional<String> responseStating(String answer) {
    return Optional.of("\\boxed{" + answer + "}");
  }

  @Override
  public Verdict verify(String answer, String response) {
    MathAnswer reference =
        MathAnswer.of(
            answer.length() > AnswerExtraction.MAX_ANSWER_LENGTH
                ? ""
                : AnswerExtraction.bare(answer));
    if (!reference.isUsable()) {
      return Verdict.undecided("bad_reference");
    }
    AnswerExtraction extraction =
        options.strict
            ? AnswerExtraction.strictly(response, options.format)
            : AnswerExtraction.ofMath(response);
    if (extraction.answers().isEmpty()) {
      return Verdict.noAnswer();
    }
    String extracted = String.join(", ", extraction.answers());
    boolean correct = reference.accepts(extraction.answers());
    return correct || extraction.marked() || MathAnswer.of(extracted).isNumber()
        ? Verdict.of(correct, extracted)
        : Verdict.noAnswer();
  }
}
