package whetstone.internal.core;

import java.io.Serializable;

/** One turn of a chat. */
public record ChatMessage(String role, String content) implements Serializable {
  public static ChatMessage user(String content) {
    return new ChatMessage("user", content);
  }
}
