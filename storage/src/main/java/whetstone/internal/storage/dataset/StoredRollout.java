package whetstone.internal.storage.dataset;

import java.io.Serializable;
import whetstone.internal.core.Hashes;

/**
 * One response in a {@link RolloutPartition}; docs/reference/estimate.md describes each column.
 *
 * @param prompt a hash of the prompt that it answers
 * @param tokenIds empty if a server or another program generated it, and when it is read back
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record StoredRollout(
    String prompt,
    int number,
    String response,
    String text,
    int tokens,
    int[] tokenIds,
    String finishReason,
    boolean imported)
    implements Serializable {
  public static final String TRUNCATED = "length";

  public static StoredRollout of(
      String prompt,
      int number,
      String text,
      int tokens,
      int[] tokenIds,
      String finishReason,
      boolean imported) {
    String response = Hashes.hex(text, finishReason.equals(TRUNCATED));
    return new StoredRollout(
        prompt, number, response, text, tokens, tokenIds, finishReason, imported);
  }

  public boolean truncated() {
    return finishReason.equals(TRUNCATED);
  }

  /** A copy without the text and tokens, which are not needed once it has a verdict. */
  public StoredRollout withoutText() {
    return new StoredRollout(
        prompt, number, response, "", tokens, new int[0], finishReason, imported);
  }
}
