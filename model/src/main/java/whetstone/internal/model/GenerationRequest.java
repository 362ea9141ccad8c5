package whetstone.internal.model;

import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/**
 * Asks for one rollout of a chat for each seed.
 *
 * @param messages each a map of role and content
 * @param responsePrefix text that every response starts with and continues from; usually empty
 */
public record GenerationRequest(
    List<Map<String, String>> messages, List<Long> seeds, String responsePrefix) {
  public GenerationRequest(List<Map<String, String>> messages, List<Long> seeds) {
    this(messages, seeds, "");
  }

  /** A request whose chat is one message from the user. */
  public static GenerationRequest of(String question, LongStream seeds) {
    return new GenerationRequest(
        List.of(Map.of("role", "user", "content", question)), seeds.boxed().toList());
  }
}
