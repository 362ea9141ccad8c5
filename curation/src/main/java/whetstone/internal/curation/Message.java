package whetstone.internal.curation;

import java.io.Serializable;

/** One turn of a chat. */
public record Message(String role, String content) implements Serializable {
  public static Message user(String content) {
    return new Message("user", content);
  }
}
