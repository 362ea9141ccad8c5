package whetstone.internal.verify;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import whetstone.internal.curation.Choices;
import whetstone.internal.curation.Json;
import whetstone.verify.Verdict;
import whetstone.verify.Verifier;

/** The answer is a word such as "true", in any case, or an option named by its letter or text. */
public final class LabelVerifier implements Verifier {
  private static final Pattern ONE_WORD = Pattern.compile("\\p{L}++");

  @Override
  public String name() {
    return "label";
  }

  @Override
  public String instruction() {
    return "Reason step by step, and end with \"Answer:\" followed by your answer alone.";
  }

  @Override
  public Verdict verify(String answer, String response) {
    Choices choices = choices(answer);
    if (choices.choice().isEmpty()) {
      return Verdict.undecided("bad_reference");
    }
    Extraction extraction = Extraction.of(response);
    String extracted = String.join(", ", extraction.answers());
    Set<String> labels = new HashSet<>();
    for (String given : extraction.answers()) {
      labels.add(
          choices.options().isEmpty()
              ? given.replaceFirst("^\\((.*)\\)$", "$1")
              : Choices.named(given, choices.options()).orElse(""));
    }
    boolean correct =
        !labels.isEmpty() && labels.stream().allMatch(choices.choice()::equalsIgnoreCase);
    boolean readable =
        choices.options().isEmpty()
            ? extraction.marked() || ONE_WORD.matcher(extracted).matches()
            : !labels.contains("");
    return correct || (readable && !labels.isEmpty())
        ? Verdict.of(correct, extracted)
        : Verdict.noAnswer();
  }

  /** A plain label is a choice with no options. The choice is empty if the answer is unusable. */
  private static Choices choices(String answer) {
    if (!answer.startsWith("{")) {
      return new Choices(
          answer.length() > Extraction.LONGEST_ANSWER ? "" : Extraction.bare(answer), List.of());
    }
    try {
      JsonNode json = Json.parse(answer);
      List<String> options = json.path("options").valueStream().map(Json::text).toList();
      return new Choices(Choices.named(json.path("choice").asText(), options).orElse(""), options);
    } catch (JsonProcessingException e) {
      return new Choices("", List.of());
    }
  }
}
