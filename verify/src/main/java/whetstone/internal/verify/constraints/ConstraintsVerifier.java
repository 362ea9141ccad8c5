package whetstone.internal.verify.constraints;

import java.util.List;
import java.util.regex.Pattern;
import whetstone.internal.curation.Settings;
import whetstone.internal.verify.Conclusion;
import whetstone.internal.verify.Configurable;
import whetstone.internal.verify.Payment;
import whetstone.verify.Verdict;
import whetstone.verify.Verifier;

/** A response is correct if it follows every instruction of the reference. */
public final class ConstraintsVerifier implements Verifier, Configurable {

  private static final Pattern CONTENT = Pattern.compile("[\\p{L}\\p{N}\\p{So}]");

  private final boolean fraction;

  public ConstraintsVerifier() {
    this(false);
  }

  private ConstraintsVerifier(boolean fraction) {
    this.fraction = fraction;
  }

  @Override
  public String name() {
    return "constraints";
  }

  /** The prompt holds its own instructions, and one more could contradict them. */
  @Override
  public String instruction() {
    return "";
  }

  @Override
  public Verifier with(Settings options) {
    return new ConstraintsVerifier(
        options.allow("reward").choice("reward", Payment.ALL) == Payment.FRACTION);
  }

  @Override
  public Verdict verify(String answer, String response) {
    List<Reference.Instruction> instructions = Reference.read(answer);
    if (instructions.isEmpty()) {
      return Verdict.undecided("bad_reference");
    }
    String text = Conclusion.of(response).orElse("").replace("\r\n", "\n").strip();
    // Saying nothing would obey every prohibition.
    if (!CONTENT.matcher(text).find()) {
      return Verdict.noAnswer();
    }
    List<String> broken =
        instructions.stream()
            .filter(instruction -> !instruction.check().test(text))
            .map(Reference.Instruction::kind)
            .toList();
    int followed = instructions.size() - broken.size();
    Verdict verdict =
        Verdict.of(
            broken.isEmpty(),
            "followed %d of %d".formatted(followed, instructions.size())
                + (broken.isEmpty() ? "" : "; broke " + String.join(", ", broken)));
    return fraction ? verdict.withReward((double) followed / instructions.size()) : verdict;
  }
}
