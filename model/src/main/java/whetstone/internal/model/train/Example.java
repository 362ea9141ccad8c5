package whetstone.internal.model.train;

import java.util.List;

/** A prompt and responses to it, each with the weight that its tokens have in the loss. */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record Example(int[] prompt, List<Response> responses) {
  /**
   * Training makes a response likelier if its weight is positive, and rarer if negative.
   *
   * @param share what each of its tokens counts for in the KL and entropy terms
   * @param copies how many equal responses it stands for; the weight and share are their sums
   */
  public record Response(int[] tokens, double weight, double share, int copies) {
    public Response(int[] tokens, double weight) {
      this(tokens, weight, 0, 1);
    }

    Response plus(Response equal) {
      return new Response(
          tokens, weight + equal.weight, share + equal.share, copies + equal.copies);
    }
  }

  /** Tokens fed to the model: a response's last token is only predicted. */
  int length() {
    return prompt.length
        + responses.stream().mapToInt(response -> response.tokens.length - 1).sum();
  }
}
