package whetstone.internal.model;

/**
 * One sampled response.
 *
 * @param prompt the tokens that it answers
 * @param tokens its own tokens, with the EOS unless it was truncated
 * @param truncated whether it met the token limit or the model's context before an EOS
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record Rollout(int[] prompt, int[] tokens, String text, boolean truncated) {}
