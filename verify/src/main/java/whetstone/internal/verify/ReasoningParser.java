package whetstone.internal.verify;

import java.util.Optional;

/** Removes the {@code <think>} section of a response, which no verifier may judge. */
public final class ReasoningParser {
  private static final String THOUGHT_END = "</think>";

  private ReasoningParser() {}

  /** Returns the text after the last {@code </think>}, or nothing if a section is never closed. */
  public static Optional<String> of(String response) {
    if (!response.contains("think>")) {
      return Optional.of(response);
    }
    int thought = response.lastIndexOf(THOUGHT_END);
    String text = response.substring(thought < 0 ? 0 : thought + THOUGHT_END.length());
    return text.contains("<think>") ? Optional.empty() : Optional.of(text);
  }
}
