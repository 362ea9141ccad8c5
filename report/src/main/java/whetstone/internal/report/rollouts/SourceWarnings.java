package whetstone.internal.report.rollouts;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Words the warnings about sources that a model never passes, and about prompts that a server
 * refused. docs/reference/estimate.md describes the findings that they are made from.
 */
public final class SourceWarnings {
  static final String EMPTY_ADVICE =
      "Check the model's chat template and the stop strings, and a server's log.";

  private static final int SOURCES_SHOWN = 5;
  private static final int REFUSALS_SHOWN = 3;

  private SourceWarnings() {}

  /** Returns a warning for each of the first sources in an estimate's {@code no_pass}. */
  static List<String> ofUnsolved(JsonNode sources, String where) {
    List<String> warnings = new ArrayList<>();
    for (Map.Entry<String, JsonNode> source : sources.properties()) {
      if (warnings.size() == SOURCES_SHOWN) {
        warnings.add(
            "%d more sources%s have no pass. They are under no_pass in the manifest."
                .formatted(sources.size() - SOURCES_SHOWN, where));
        break;
      }
      warnings.add(unsolved(source.getKey(), source.getValue(), where));
    }
    return warnings;
  }

  /** Describes a source with no pass. {@code where} follows its name, and starts with a space. */
  public static String unsolved(String source, JsonNode found, String where) {
    long rollouts = found.path("rollouts").asLong();
    String size = "%d rollouts on %s problems".formatted(rollouts, found.path("problems"));
    if (found.path("empty").asLong() == rollouts) {
      return "The source %s has only empty replies%s (%s), so its pass rates of 0 say nothing about it. %s"
          .formatted(source, where, size, EMPTY_ADVICE);
    }
    String text = "The source %s has no pass%s (%s).".formatted(source, where, size);
    if (found.path("unreadable").asLong() > 0) {
      text +=
          " %s gave no answer that could be read, of which %s were truncated."
              .formatted(found.path("unreadable"), found.path("truncated"));
    }
    // The texts are printed as JSON strings, so that they stay on one line.
    String answers =
        found
            .path("answers")
            .valueStream()
            .map(
                one ->
                    "%s (%s of %s) where the reference is %s"
                        .formatted(
                            one.path("answer"),
                            one.path("count"),
                            one.path("of"),
                            one.path("reference")))
            .collect(joining("; "));
    return answers.isEmpty()
        ? text
        : text
            + " The commonest answers: %s. If they look right, check the source's answer field and verifier."
                .formatted(answers);
  }

  /** Describes the {@code refused} of an estimate or an evaluation, if it has any. */
  static Optional<String> refused(JsonNode refused, String what) {
    if (refused.isMissingNode()) {
      return Optional.empty();
    }
    return Optional.of(
        "The server refused %s of %s, which are left unmeasured. %s"
            .formatted(
                refused.path("problems"),
                what,
                refused
                    .path("first")
                    .valueStream()
                    .limit(REFUSALS_SHOWN)
                    .map(
                        one ->
                            "Problem %s (%s): %s"
                                .formatted(
                                    one.path("id").asText(),
                                    one.path("source").asText(),
                                    one.path("reason").asText()))
                    .collect(joining(" "))));
  }
}
