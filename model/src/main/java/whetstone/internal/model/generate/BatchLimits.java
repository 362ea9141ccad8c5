package whetstone.internal.model.generate;

import whetstone.internal.model.files.Architecture;
import whetstone.internal.model.files.DType;
import whetstone.internal.model.torch.Placement;

/**
 * The limits on generation's batches and the size of a KV cache page, for one model and device.
 *
 * @param pageTokens tokens in one page of the cache
 * @param maxSequences the most responses in a step
 * @param maxPrefillTokens the most tokens in a step of prompts and of preempted responses
 * @param maxSampledTokens the most tokens that are drawn from one batch of logits
 */
public record BatchLimits(
    int pageTokens, long pageBytes, int maxSequences, int maxPrefillTokens, int maxSampledTokens) {
  /**
   * The most logits computed at once on the CPU. glibc maps a larger block anew each time, which is
   * slow.
   */
  private static final int CPU_LOGITS = 6 << 20;

  private static final int GPU_LOGITS = 256 << 20;

  public static BatchLimits of(Architecture model, Placement placement) {
    // Flash attention starts anew for each page, so its pages are long.
    int pageTokens = placement.type() == DType.FLOAT32 ? 32 : 256;
    return new BatchLimits(
        pageTokens,
        2L
            * pageTokens
            * model.layers()
            * model.keyValueHeads()
            * model.headWidth()
            * placement.type().bytes(),
        placement.flash() ? 1024 : 512,
        placement.flash() ? 8192 : 2048,
        Math.max(1, (placement.isGpu() ? GPU_LOGITS : CPU_LOGITS) / model.vocabulary()));
  }

  /** How many pages hold this many tokens. */
  public int pages(int tokens) {
    return (int) (((long) tokens + pageTokens - 1) / pageTokens);
  }

  /** How many pages a sequence's last token attends to. */
  int attendedPages(Sequence sequence) {
    return pages(sequence.size()) + (sequence.prompt == null ? 0 : pages(sequence.prompt.size()));
  }
}
