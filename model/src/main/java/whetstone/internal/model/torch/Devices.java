package whetstone.internal.model.torch;

import ai.djl.Device;
import ai.djl.engine.EngineException;
import ai.djl.pytorch.jni.JniUtils;
import ai.djl.util.cuda.CudaUtils;
import java.lang.management.MemoryUsage;
import java.util.regex.Pattern;
import whetstone.internal.model.Hardware;
import whetstone.internal.model.ModelException;

/** What differs between the CPU and a GPU. */
public final class Devices {
  private static final long CPU_CACHE_BYTES = 3L << 30;
  private static final double GPU_CACHE_SHARE = 0.7;
  private static final int FIRST_WITH_BFLOAT16 = 80;

  /** In the words of CUDA, cuBLAS, libtorch's CPU allocator and the C++ library. */
  private static final Pattern OUT_OF_MEMORY =
      Pattern.compile(
          "out of memory|ALLOC_FAILED|can't allocate memory|not enough memory|bad_alloc");

  private Devices() {}

  /** Refuses a GPU that is not there. */
  static Device of(Hardware hardware) {
    if (hardware.gpu() < 0) {
      return Device.cpu();
    }
    int count = Libtorch.gpus();
    if (hardware.gpu() >= count) {
      throw new ModelException(
          "GPU %d was asked for, but libtorch sees %d here. Build with the CUDA natives (docs/gpu.md), or set device to cpu."
              .formatted(hardware.gpu(), count));
    }
    return Device.gpu(hardware.gpu());
  }

  public static boolean usesBfloat16(Hardware hardware) {
    return switch (hardware.precision()) {
      case FLOAT32 -> false;
      case BFLOAT16 -> true;
      case AUTO ->
          hardware.gpu() >= 0
              && Integer.parseInt(CudaUtils.getComputeCapability(hardware.gpu()))
                  >= FIRST_WITH_BFLOAT16;
    };
  }

  /** The budget for keys and values. Ask once the weights are loaded. */
  public static long cacheBytes(Hardware hardware) {
    if (hardware.cacheBytes() > 0) {
      return hardware.cacheBytes();
    }
    if (hardware.gpu() < 0) {
      return CPU_CACHE_BYTES;
    }
    JniUtils.emptyCudaCache();
    MemoryUsage usage = CudaUtils.getGpuMemory(of(hardware));
    return (long) (GPU_CACHE_SHARE * (usage.getMax() - usage.getCommitted()));
  }

  public static boolean isOutOfMemory(Throwable failure) {
    return failure instanceof EngineException
        && OUT_OF_MEMORY.matcher(String.valueOf(failure.getMessage())).find();
  }
}
