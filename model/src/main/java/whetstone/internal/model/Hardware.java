package whetstone.internal.model;

import java.io.Serializable;

/**
 * The device, precision and cache size that a model runs with in this process.
 *
 * @param gpu the CUDA device's number, or -1 for the CPU
 * @param precision of the matrix products and the cache
 * @param cacheBytes the KV cache's budget, or 0 for the device's default
 */
public record Hardware(int gpu, Precision precision, long cacheBytes) implements Serializable {
  public static final Hardware CPU = new Hardware(-1, Precision.AUTO, 0);

  public enum Precision {
    /**
     * bfloat16 on a GPU that computes in it, and on a CPU where float32 would take half the memory.
     */
    AUTO,
    FLOAT32,
    BFLOAT16
  }
}
