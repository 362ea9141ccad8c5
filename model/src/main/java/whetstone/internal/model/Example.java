package whetstone.internal.model;

import java.util.List;

/** A prompt and responses to it, each with the weight that its tokens have in the loss. */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record Example(int[] prompt, List<Response> responses) {
  /** Training makes a response likelier if its weight is positive, and rarer if negative. */
  public record Response(int[] tokens, double weight) {}

  /** Tokens fed to the model: a response's last token is only predicted. */
  int length() {
    return prompt.length
        + responses.stream().mapToInt(response -> response.tokens.length - 1).sum();
  }
}
