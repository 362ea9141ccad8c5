package whetstone.internal.verify.constraints;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import whetstone.internal.core.Help;
import whetstone.internal.core.Json;
import whetstone.internal.core.Key;
import whetstone.internal.core.Settings;
import whetstone.internal.verify.AnswerLayout;
import whetstone.internal.verify.ConfigurableVerifier;
import whetstone.internal.verify.ReasoningParser;
import whetstone.internal.verify.RewardMode;
import whetstone.verify.Verdict;

/** Checks that a response follows every instruction that the problem's answer lists. */
public final class ConstraintsVerifier extends ConfigurableVerifier<ConstraintsVerifier.Options> {
  private static final Pattern CONTENT = Pattern.compile("[\\p{L}\\p{N}\\p{So}]");

  record Options(
      @Help("Whether a response must follow every instruction, or earns the share that it follows.")
          @Key(name = "reward", fallback = "all")
          RewardMode reward) {}

  public ConstraintsVerifier() {
    this(Settings.NONE);
  }

  private ConstraintsVerifier(Settings settings) {
    super(Options.class, settings, ConstraintsVerifier::new);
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
  public Set<Trait> traits() {
    return Set.of(Trait.ANSWER_IS_TESTS);
  }

  @Override
  public List<AnswerLayout> layouts() {
    return List.of(new IfEvalLayout());
  }

  /** Recognises constraints as Tülu 3 writes them, which need no conversion. */
  @Override
  public Optional<String> structuredAnswer(JsonNode field, boolean mayConvert) {
    String answer = Json.text(field).strip();
    boolean constraints =
        (answer.startsWith("{")
                && (answer.contains("\"func_name\"") || answer.contains("\"instruction_id_list\"")))
            || answer.startsWith("[{'instruction_id'")
            || answer.startsWith("[{\"instruction_id\"");
    return constraints ? Optional.of(answer) : Optional.empty();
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
    String summary =
        "followed %d of %d".formatted(followed, instructions.size())
            + (broken.isEmpty() ? "" : "; broke " + String.join(", ", broken));
    return options.reward.verdict(followed, instructions.size(), summary);
  }
}
