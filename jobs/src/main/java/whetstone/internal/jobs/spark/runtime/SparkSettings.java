package whetstone.internal.jobs.spark.runtime;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.SparkConf;
import whetstone.internal.model.natives.CudaInstall;

/** What Whetstone adds to the settings that spark-submit gave it. */
final class SparkSettings {
  /** What the launcher sets for itself, and for the reasons that it gives. */
  private static final Map<String, String> EXECUTOR_ENVIRONMENT =
      Map.of(
          "MALLOC_MMAP_THRESHOLD_", "33554432",
          "MALLOC_TRIM_THRESHOLD_", "1073741824",
          "MALLOC_TOP_PAD_", "67108864",
          "CUDA_DEVICE_ORDER", "PCI_BUS_ID");

  private SparkSettings() {}

  static SparkConf load() {
    SparkConf settings =
        new SparkConf()
            .setIfMissing("spark.app.name", "whetstone")
            // Otherwise each task opens a file for each partition that it sends to.
            .setIfMissing("spark.shuffle.sort.bypassMergeThreshold", "0")
            .set("spark.ui.showConsoleProgress", "false");
    String plugins = settings.get("spark.plugins", "");
    settings.set(
        "spark.plugins",
        (plugins.isBlank() ? "" : plugins + ",") + DriverRpcPlugin.class.getName());
    settings.setExecutorEnv("OPT_OUT_TRACKING", "true");
    EXECUTOR_ENVIRONMENT.forEach(
        (name, value) -> settings.setIfMissing("spark.executorEnv." + name, value));
    // An executor with no CUDA libtorch of its own uses the driver's, if it shares that disk.
    settings.setIfMissing(
        "spark.executorEnv." + CudaInstall.DRIVER_CACHE, CudaInstall.cache().toString());
    // Executors read hf:// inputs from the driver's hub.
    for (String name : List.of("HF_ENDPOINT", "HF_TOKEN")) {
      Optional.ofNullable(System.getenv(name))
          .ifPresent(value -> settings.setIfMissing("spark.executorEnv." + name, value));
    }
    if (!settings.contains("spark.master")) {
      settings
          .setMaster("local[*]")
          .set("spark.ui.enabled", "false")
          .set("spark.driver.host", "127.0.0.1");
    }
    return settings;
  }
}
