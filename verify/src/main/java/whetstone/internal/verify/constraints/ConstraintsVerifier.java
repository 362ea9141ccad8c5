package whetstone.internal.verify.constraints;

import java.util.List;
import java.util.regex.Pattern;
import whetstone.internal.core.Key;
import whetstone.internal.core.Settings;
import whetstone.internal.verify.ConfigurableVerifier;
import whetstone.internal.verify.ReasoningParser;
import whetstone.internal.verify.RewardMode;
import whetstone.verify.Verdict;
import whetstone.verify.Verifier;

/** A response is correct if it follows every instruction of the reference. */
public final class ConstraintsVerifier implements Verifier, ConfigurableVerifier {
  private static final Pattern CONTENT = Pattern.compile("[\\p{L}\\p{N}\\p{So}]");

  private final Options options;

  record Options(
      @Key(
              name = "reward",
              help =
                  "Whether a response must follow every instruction, or earns the share that it follows.",
              fallback = "all")
          RewardMode reward) {}

  public ConstraintsVerifier() {
    this(Settings.NONE);
  }

  private ConstraintsVerifier(Settings settings) {
    options = settings.read(Options.class);
  }

  @Override
  public Class<?> options() {
    return Options.class;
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
  public Verifier with(Settings settings) {
    return new ConstraintsVerifier(settings);
  }

  @Override
  public Verdict verify(String answer, String response) {
    List<InstructionParser.Instruction> instructions = InstructionParser.read(answer);
    if (instructions.isEmpty()) {
      return Verdict.undecided("bad_reference");
    }
    String text = ReasoningParser.of(response).orElse("").replace("\r\n", "\n").strip();
    // Saying nothing would obey every prohibition.
    if (!CONTENT.matcher(text).find()) {
      return Verdict.noAnswer();
    }
    List<String> broken =
        instructions.stream()
            .filter(instruction -> !instruction.check().test(text))
            .map(InstructionParser.Instruction::kind)
            .toList();
    int followed = instructions.size() - broken.size();
    Verdict verdict =
        Verdict.of(
            broken.isEmpty(),
            "followed %d of %d".formatted(followed, instructions.size())
                + (broken.isEmpty() ? "" : "; broke " + String.join(", ", broken)));
    return options.reward == RewardMode.FRACTION
        ? verdict.withReward((double) followed / instructions.size())
        : verdict;
  }
}
