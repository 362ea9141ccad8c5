package whetstone.internal.model.natives;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Suppliers;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Detects the NVIDIA GPUs that this machine has, whether or not libtorch can use them. */
public final class NvidiaGpus {
  private static final String NVIDIA_VENDOR = "0x10de";
  private static final String DISPLAY_CLASS = "0x03";
  private static final Supplier<Boolean> PRESENT =
      Suppliers.memoize(() -> shownUnder(Path.of("/")) || !listed().isEmpty());

  private NvidiaGpus() {}

  public static boolean present() {
    return PRESENT.get();
  }

  /** Each GPU's number, name, memory and driver, as {@code nvidia-smi} gives them if it works. */
  public static List<String> listed() {
    try {
      Process process =
          new ProcessBuilder(
                  "nvidia-smi",
                  "--query-gpu=index,name,memory.total,driver_version",
                  "--format=csv,noheader")
              .redirectError(ProcessBuilder.Redirect.DISCARD)
              .start();
      // It hangs on a GPU that has failed.
      CompletableFuture.delayedExecutor(20, TimeUnit.SECONDS).execute(process::destroyForcibly);
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      return process.onExit().join().exitValue() == 0 ? output.lines().toList() : List.of();
    } catch (IOException e) {
      return List.of();
    }
  }

  /** Whether the kernel shows one. The PCI bus lists it even when no driver is installed. */
  static boolean shownUnder(Path root) {
    return children(root.resolve("dev")).anyMatch(file -> file.getName().matches("nvidia\\d+"))
        || children(root.resolve("proc/driver/nvidia/gpus")).findAny().isPresent()
        || children(root.resolve("sys/bus/pci/devices"))
            .anyMatch(
                device ->
                    says(device, "vendor", NVIDIA_VENDOR) && says(device, "class", DISPLAY_CLASS));
  }

  private static Stream<File> children(Path folder) {
    return Stream.ofNullable(folder.toFile().listFiles()).flatMap(Stream::of);
  }

  private static boolean says(File device, String attribute, String prefix) {
    try {
      return Files.readString(device.toPath().resolve(attribute)).startsWith(prefix);
    } catch (IOException e) {
      return false;
    }
  }
}
