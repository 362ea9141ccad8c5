package whetstone.internal.jobs.cli;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.Option;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Settings;
import whetstone.internal.verify.Scoring;

/** A recipe's {@code verifiers} block as a flag, for every command that scores. */
final class VerifierFlags {
  private static final Pattern ASSIGNMENT = Pattern.compile("(?s)([^.=]++)\\.([^=]++)=(.*)");

  @Option(
      names = "--verifier-option",
      paramLabel = "NAME.KEY=VALUE",
      description = "An option of a verifier, such as math.strict=true. May be repeated.")
  List<String> assignments = new ArrayList<>();

  Scoring scoring() {
    Map<String, Map<String, String>> blocks = new HashMap<>();
    for (String assignment : assignments) {
      Matcher parts = ASSIGNMENT.matcher(assignment);
      if (!parts.matches()) {
        throw new InputException(
            "--verifier-option takes NAME.KEY=VALUE, not %s.".formatted(assignment));
      }
      blocks
          .computeIfAbsent(parts.group(1), name -> new HashMap<>())
          .put(parts.group(2), parts.group(3));
    }
    return Scoring.of(Settings.flags(Map.of("verifier-option", blocks)).block("verifier-option"));
  }
}
