package whetstone.internal.model.server;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Set;

/** Reads the text of a server's message, as the model wrote it before the server parsed it. */
final class AssistantMessage {
  private static final Set<String> REASONING_PARTS = Set.of("thinking", "reasoning");

  private AssistantMessage() {}

  /** Puts reasoning back in its tags. With nothing after it, the thought was never finished. */
  static String text(JsonNode message) {
    StringBuilder answer = new StringBuilder();
    StringBuilder reasoning = new StringBuilder();
    append(message.path("content"), answer, reasoning);
    for (String field : List.of("reasoning_content", "reasoning")) {
      if (reasoning.isEmpty()) {
        append(message.path(field), reasoning, reasoning);
      }
    }
    String content = answer.toString();
    // llama.cpp can be told to send the reasoning in both places.
    return reasoning.isEmpty() || content.stripLeading().startsWith("<think>")
        ? content
        : "<think>" + reasoning + (content.isEmpty() ? "" : "</think>" + content);
  }

  /** Appends content that is a string, a part, or a list of either. Other parts have no text. */
  private static void append(JsonNode content, StringBuilder answer, StringBuilder reasoning) {
    String type = content.path("type").asText("");
    if (content.isArray()) {
      content.forEach(part -> append(part, answer, reasoning));
    } else if (REASONING_PARTS.contains(type)) {
      append(content.path(content.has(type) ? type : "text"), reasoning, reasoning);
    } else {
      answer.append((content.isObject() ? content.path("text") : content).asText(""));
    }
  }
}
