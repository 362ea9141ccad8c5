package whetstone.internal.model.torch;

import ai.djl.Device;
import ai.djl.engine.EngineException;
import ai.djl.util.cuda.CudaUtils;
import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryUsage;
import java.util.regex.Pattern;
import whetstone.internal.model.Hardware;
import whetstone.internal.model.ModelException;
import whetstone.internal.model.files.Architecture;
import whetstone.internal.model.files.DType;
import whetstone.internal.model.natives.Libtorch;

/**
 * How one model runs on one device: {@link Hardware} with every "auto" decided.
 *
 * @param type of the weights in matrix products, and of the cache
 * @param flash whether attention is flash attention
 * @param memoryBytes all that the GPU, the machine or its container has
 */
public record Placement(Hardware hardware, DType type, boolean flash, long memoryBytes) {
  /** What the JVM, Spark and libtorch take beside the tensors. */
  private static final long PROCESS_BYTES = 1L << 30;

  /** What CUDA's context, kernels and workspaces take. */
  private static final long CUDA_BYTES = 1L << 30;

  private static final long CPU_CACHE_BYTES = 3L << 30;
  private static final double GPU_CACHE_SHARE = 0.7;

  /** The first compute capability with bfloat16 products and flash attention. */
  private static final int AMPERE = 80;

  private static final int WIDEST_FLASH_HEAD = 256;

  /** The out-of-memory messages of CUDA, cuBLAS, libtorch's CPU allocator and the C++ library. */
  private static final Pattern OUT_OF_MEMORY =
      Pattern.compile(
          "out of memory|ALLOC_FAILED|can't allocate memory|not enough memory|bad_alloc");

  /** Refuses a GPU that is not there. Does not load libtorch. */
  public static Placement of(Hardware hardware, Architecture model) {
    if (hardware.gpu() < 0) {
      OperatingSystemMXBean machine =
          ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
      return onCpu(hardware, model, machine.getTotalMemorySize());
    }
    int count = Libtorch.gpus();
    if (hardware.gpu() >= count) {
      throw new ModelException(
          "GPU %d was asked for, but libtorch sees %d here. %s"
              .formatted(
                  hardware.gpu(),
                  count,
                  count == 0 ? Libtorch.whyNoGpu() : "Check CUDA_VISIBLE_DEVICES."));
    }
    return onGpu(
        hardware,
        model,
        Integer.parseInt(CudaUtils.getComputeCapability(hardware.gpu())) >= AMPERE,
        CudaUtils.getGpuMemory(Device.gpu(hardware.gpu())).getMax());
  }

  public static Placement onCpu(Hardware hardware, Architecture model, long memoryBytes) {
    boolean tooLarge = model.parameters() * Float.BYTES > memoryBytes / 2;
    return new Placement(hardware, type(hardware, tooLarge), false, memoryBytes);
  }

  /** {@code recent} says whether the GPU is an Ampere or later. */
  public static Placement onGpu(
      Hardware hardware, Architecture model, boolean recent, long memoryBytes) {
    DType type = type(hardware, recent);
    boolean headFits = model.headWidth() % 8 == 0 && model.headWidth() <= WIDEST_FLASH_HEAD;
    return new Placement(hardware, type, recent && type == DType.BFLOAT16 && headFits, memoryBytes);
  }

  private static DType type(Hardware hardware, boolean prefersBfloat16) {
    return switch (hardware.precision()) {
      case FLOAT32 -> DType.FLOAT32;
      case BFLOAT16 -> DType.BFLOAT16;
      case AUTO -> prefersBfloat16 ? DType.BFLOAT16 : DType.FLOAT32;
    };
  }

  public boolean isGpu() {
    return hardware.gpu() >= 0;
  }

  /** What the process takes of this device's memory before it makes a tensor. */
  public long overheadBytes() {
    return isGpu() ? CUDA_BYTES : PROCESS_BYTES;
  }

  /** The free memory beside {@code heldBytes} of tensors, if nothing else uses the device. */
  public long plannedSpareBytes(long heldBytes) {
    return Math.max(0, memoryBytes - overheadBytes() - heldBytes);
  }

  /**
   * The free memory now. A GPU is queried, but the CPU uses the planned figure, so that batches,
   * and with them the rounding, do not depend on what else the machine is doing.
   */
  public long spareBytes(long heldBytes) {
    if (!isGpu()) {
      return plannedSpareBytes(heldBytes);
    }
    Torch.emptyCudaCache();
    MemoryUsage usage = CudaUtils.getGpuMemory(Device.gpu(hardware.gpu()));
    return usage.getMax() - usage.getCommitted();
  }

  /** The budget for keys and values. */
  public long cacheBytes(long spareBytes) {
    if (hardware.cacheBytes() > 0) {
      return hardware.cacheBytes();
    }
    return isGpu()
        ? (long) (GPU_CACHE_SHARE * spareBytes)
        : Math.min(CPU_CACHE_BYTES, spareBytes / 2);
  }

  public static boolean isOutOfMemory(Throwable failure) {
    return failure instanceof EngineException
        && OUT_OF_MEMORY.matcher(String.valueOf(failure.getMessage())).find();
  }
}
