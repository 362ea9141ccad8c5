package whetstone.internal.verify;

import whetstone.internal.curation.Settings;
import whetstone.internal.verify.Marks.Format;
import whetstone.internal.verify.math.MathAnswer;
import whetstone.verify.Verdict;
import whetstone.verify.Verifier;

/** The answer is a number, an expression or a structure of them, in any equivalent form. */
public final class MathVerifier implements Verifier, Configurable {
  private final boolean strict;
  private final Format format;

  public MathVerifier() {
    this(false, Format.BOXED);
  }

  private MathVerifier(boolean strict, Format format) {
    this.strict = strict;
    this.format = format;
  }

  @Override
  public Verifier with(Settings options) {
    options.allow("strict", "format");
    return new MathVerifier(options.flag("strict"), options.choice("format", Format.BOXED));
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
        + switch (format) {
          case BOXED -> "in \\boxed{}.";
          case HASHES -> "on the last line, after ####.";
          case TAGS -> "between <answer> and </answer>.";
        };
  }

  @Override
  public Verdict verify(String answer, String response) {
    MathAnswer reference =
        MathAnswer.of(answer.length() > Extraction.LONGEST_ANSWER ? "" : Extraction.bare(answer));
    if (!reference.isUsable()) {
      return Verdict.undecided("bad_reference");
    }
    Extraction extraction =
        strict ? Extraction.strictly(response, format) : Extraction.ofMath(response);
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
