package whetstone.internal.model.train;

import java.util.Collection;
import whetstone.internal.model.files.Architecture;
import whetstone.internal.model.files.DType;
import whetstone.internal.model.files.Safetensors;
import whetstone.internal.model.generate.GenerationMemory;
import whetstone.internal.model.torch.Placement;

/**
 * Counts the bytes that training takes, from the model's dimensions alone. The engine sizes its
 * passes by these counts, and a dry run prints them.
 */
public record MemoryPlan(Architecture model, Placement placement, TrainingEngine.Options options) {
  private static final int CPU_MICRO_BATCH = 2048;
  private static final int LARGEST_GPU_MICRO_BATCH = 16384;

  /** Below this, a GPU gains more from a larger micro-batch than it loses by recomputing layers. */
  private static final int SMALLEST_GPU_MICRO_BATCH = 4096;

  private static final int LONG_FOR_CPU = 4000;
  private static final long LARGE_FOR_CPU = 1_000_000_000;

  private static final int CPU_LOGIT_ROWS = 128;
  private static final int GPU_LOGIT_ROWS = 2048;

  /** The shares of the spare memory that a pass may plan on. Allocators need the rest. */
  private static final double CPU_SHARE = 0.5;

  private static final double GPU_SHARE = 0.8;

  /** A backward pass holds this many times a layer's activations, with their gradients. */
  private static final double BACKWARD = 1.6;

  /**
   * How one micro-batch goes through the model.
   *
   * @param keptLayers how many of the last layers keep their activations; the rest are recomputed
   * @param mlpTokens how many tokens an MLP takes at once
   * @param logitRows how many tokens' logits are made at once
   */
  record PassSizes(int keptLayers, int mlpTokens, int logitRows) {
    long[] toArray() {
      return new long[] {keptLayers, mlpTokens, logitRows};
    }
  }

  /** What is held throughout: weights, master weights, gradients, moments and the reference. */
  public long stateBytes() {
    long weights = model.parameters() * bytes();
    if (options.loraRank() > 0) {
      Collection<long[]> adapter = model.adapter(options.loraRank()).values();
      // The adapter, its gradient and moments, and a pass's working copies of the first two.
      return weights + 7L * Float.BYTES * adapter.stream().mapToLong(Safetensors::elements).sum();
    }
    int floatCopies = placement.type() == DType.FLOAT32 ? 3 : 4;
    return weights * (options.keepsReference() ? 2 : 1)
        + model.parameters() * Float.BYTES * floatCopies;
  }

  /** The state, and the copy that generation makes of float32 weights on a CPU. */
  long whileGeneratingBytes() {
    boolean copies = !placement.isGpu() && placement.type() == DType.FLOAT32;
    return stateBytes() + (copies ? model.parameters() * Float.BYTES : 0);
  }

  /** The process's peak while it generates a step's rollouts. */
  public long generationPeakBytes(GenerationMemory.Workload workload) {
    return new GenerationMemory(model, placement).peakBytes(whileGeneratingBytes(), workload);
  }

  /**
   * The process's peak in an update on {@code batchTokens}, in sequences of up to {@code longest}.
   */
  public long updatePeakBytes(int longest, long batchTokens) {
    long spare = placement.plannedSpareBytes(stateBytes());
    int filled = (int) Math.min(batchTokens, microBatchTokens(spare, 0));
    int tokens = Math.max(longest, filled);
    return placement.overheadBytes() + stateBytes() + passBytes(tokens, sizes(tokens, spare, 0));
  }

  /** {@code halvings} is how many times memory has run out. */
  int microBatchTokens(long spareBytes, int halvings) {
    int tokens = options.microBatchTokens();
    if (tokens == 0) {
      tokens = placement.isGpu() ? LARGEST_GPU_MICRO_BATCH : CPU_MICRO_BATCH;
      while (tokens > SMALLEST_GPU_MICRO_BATCH
          && passBytes(tokens, new PassSizes(model.layers(), tokens, GPU_LOGIT_ROWS))
              > GPU_SHARE * spareBytes) {
        tokens /= 2;
      }
    }
    return Math.max(1, tokens >> halvings);
  }

  /**
   * Keeps as many layers as fit. Whether a layer is kept or recomputed changes no bit of the
   * result.
   */
  PassSizes sizes(int tokens, long spareBytes, int halvings) {
    long budget =
        (long) ((placement.isGpu() ? GPU_SHARE : CPU_SHARE) * spareBytes) >> (2 * halvings);
    int logitRows = (placement.isGpu() ? GPU_LOGIT_ROWS : CPU_LOGIT_ROWS) >> halvings;
    int microBatch = microBatchTokens(spareBytes, halvings);
    long room = budget - passBytes(tokens, new PassSizes(0, tokens, logitRows));
    if (tokens > microBatch && (room < 0 || !placement.isGpu())) {
      return new PassSizes(0, microBatch, logitRows);
    }
    return new PassSizes(
        (int) Math.max(0, Math.min(model.layers(), room / layerBytes(tokens, tokens))),
        tokens,
        logitRows);
  }

  /** Whether a pass is so slow that mapping fresh memory for each tensor adds little to it. */
  boolean isLargeForCpu(int tokens) {
    return !placement.isGpu() && (tokens > LONG_FOR_CPU || model.parameters() > LARGE_FOR_CPU);
  }

  /** The most that one micro-batch takes beside the state. */
  private long passBytes(int tokens, PassSizes sizes) {
    long stream = (long) tokens * model.hidden() * Float.BYTES;
    long logits = 14L * Math.min(tokens, sizes.logitRows) * model.vocabulary();
    long headGradient =
        placement.isGpu() && options.loraRank() == 0 ? 2L * model.vocabulary() * model.hidden() : 0;
    long layerGradients = options.loraRank() == 0 ? layerParameters() * bytes() : 0;
    long backward =
        (long) (BACKWARD * layerBytes(tokens, Math.min(tokens, sizes.mlpTokens))) + layerGradients;
    return (model.layers() + 2) * stream
        + sizes.keptLayers * layerBytes(tokens, tokens)
        + Math.max(4 * stream + logits + headGradient, backward);
  }

  /** The activations that one layer saves for its backward pass, besides its input. */
  private long layerBytes(long attentionTokens, long mlpTokens) {
    long hidden = model.hidden();
    long queries = (long) model.heads() * model.headWidth();
    long keys = (long) model.keyValueHeads() * model.headWidth();
    long attention = 4 * hidden + bytes() * (hidden + 3 * queries + 5 * keys);
    long mlp = 8 * hidden + bytes() * (hidden + 4L * model.intermediate());
    if (!placement.flash()) {
      attention += 12 * queries;
    }
    if (model.family().normsHeads()) {
      attention += 8 * (queries + keys);
    }
    long widenedWeights = 0;
    if (!placement.isGpu() && placement.type() != DType.FLOAT32) {
      // A CPU with no bfloat16 instructions saves both sides of each product in float32.
      attention += 4 * (hidden + queries);
      mlp += 4 * (2 * hidden + model.intermediate());
      widenedWeights = Float.BYTES * layerParameters();
    }
    return attentionTokens * attention + mlpTokens * mlp + widenedWeights;
  }

  private long layerParameters() {
    return (long) model.hidden()
        * (2L * (model.heads() + model.keyValueHeads()) * model.headWidth()
            + 3L * model.intermediate());
  }

  private int bytes() {
    return placement.type().bytes();
  }
}
