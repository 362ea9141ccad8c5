package whetstone.internal.jobs.steps;

import com.google.common.base.Splitter;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceInformation;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Settings;
import whetstone.internal.jobs.Warnings;
import whetstone.internal.model.Hardware;
import whetstone.internal.model.ServerLimits;
import whetstone.internal.model.natives.Libtorch;
import whetstone.internal.model.natives.NvidiaGpus;

/** How models are run: a recipe's {@code engine} block. No step's key depends on it. */
public record Backend(
    Device device, Hardware.Precision precision, long cacheBytes, ServerLimits limits)
    implements Serializable {
  public static final List<String> KEYS =
      List.of(
          "device",
          "precision",
          "cache-mb",
          "server-concurrency",
          "server-timeout",
          "server-retries");
  public static final Backend DEFAULT =
      new Backend(Device.AUTO, Hardware.Precision.AUTO, 0, ServerLimits.DEFAULT);

  /** Each request in flight has a thread. */
  private static final int MOST_REQUESTS = 4096;

  private static final String NO_RESOURCE =
      "The device is gpu, but Spark gives tasks none. Submit with --properties-file conf/spark-gpu.conf.";

  public enum Device {
    /** A GPU if there is one to use, and otherwise the CPU. */
    AUTO,
    CPU,
    GPU
  }

  public static Backend of(Settings settings) {
    ServerLimits usual = DEFAULT.limits;
    int concurrency = settings.count("server-concurrency", 1, usual.concurrency());
    if (concurrency > MOST_REQUESTS) {
      throw settings.wrong("server-concurrency", "must be at most %d.".formatted(MOST_REQUESTS));
    }
    return new Backend(
        settings.choice("device", Device.AUTO),
        settings.choice("precision", Hardware.Precision.AUTO),
        (long) settings.count("cache-mb", 1, 0) << 20,
        new ServerLimits(
            concurrency,
            Duration.ofSeconds(
                settings.count("server-timeout", 1, (int) usual.timeout().toSeconds())),
            settings.count("server-retries", 0, usual.retries()),
            usual.backoff()));
  }

  /** Refuses, before Spark starts, to ask for a GPU that tasks will not have. */
  void checkTasks() {
    if (System.getProperty("spark.master", "local").matches("local(\\[.*])?")) {
      checkDriver();
    } else if (device == Device.GPU
        && Double.parseDouble(System.getProperty("spark.task.resource.gpu.amount", "0")) == 0) {
      throw new InputException(NO_RESOURCE);
    }
  }

  void checkDriver() {
    if (device == Device.GPU && Libtorch.gpus() == 0) {
      throw new InputException("The device is gpu, but none can be used. " + Libtorch.whyNoGpu());
    }
  }

  /** Where the calling thread's model runs. */
  public Hardware hardware() {
    return new Hardware(device == Device.CPU ? -1 : gpu(), precision, cacheBytes);
  }

  private int gpu() {
    TaskContext task = TaskContext.get();
    // Embedded Spark schedules no GPUs: its tasks share the driver's.
    if (task == null || SparkEnv.get().executorId().equals("driver")) {
      checkDriver();
      return Libtorch.gpus() > 0 ? 0 : cpuBecause(Libtorch.whyNoGpu());
    }
    ResourceInformation assigned = task.resourcesJMap().get("gpu");
    if (assigned != null) {
      Libtorch.findCudaRuntime();
      return ordinal(assigned.addresses()[0], System.getenv("CUDA_VISIBLE_DEVICES"));
    }
    if (device == Device.GPU) {
      throw new InputException(NO_RESOURCE);
    }
    // Any GPU that this machine has may be another executor's.
    return cpuBecause(
        "Spark assigned its tasks none. Submit with --properties-file conf/spark-gpu.conf.");
  }

  /** Returns the CPU's number, and warns if that leaves a GPU of this machine idle. */
  private static int cpuBecause(String cause) {
    if (NvidiaGpus.present()) {
      Warnings.send(
          "The machine has an NVIDIA GPU, but the model runs on the CPU. %s To choose the CPU, set device to cpu."
              .formatted(cause));
    }
    return -1;
  }

  /** CUDA's number for the GPU at Spark's address. It counts only the visible ones. */
  static int ordinal(String address, @Nullable String visible) {
    if (visible == null && address.matches("\\d{1,4}")) {
      return Integer.parseInt(address);
    }
    int place =
        visible == null ? -1 : Splitter.on(',').trimResults().splitToList(visible).indexOf(address);
    if (place < 0) {
      throw new InputException(
          "Spark assigned GPU %s, but the executor's CUDA_VISIBLE_DEVICES is %s. Discover GPUs with conf/find-gpus.sh."
              .formatted(address, visible == null ? "not set" : "'" + visible + "'"));
    }
    return place;
  }
}
