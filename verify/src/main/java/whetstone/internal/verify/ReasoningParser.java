package whetstone.internal.verify;

import java.util.Optional;

/** The part of a response that a verifier may judge. */
public final class ReasoningParser {
  private static final String THOUGHT_END = "</think>";

  private ReasoningParser() {}

  /** What follows the last thought, even one with no opening tag; empty if one never ends. */
  public static Optional<String> of(String response) {
    if (!response.contains("think>")) {
      return Optional.of(response);
    }
    int thought = response.lastIndexOf(THOUGHT_END);
    String text = response.substring(thought < 0 ? 0 : thought + THOUGHT_END.length());
    return text.contains("<think>") ? Optional.empty() : Optional.of(text);
  }
}
