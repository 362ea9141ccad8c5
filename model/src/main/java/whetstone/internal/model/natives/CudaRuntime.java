package whetstone.internal.model.natives;

import ai.djl.util.cuda.CudaLibrary;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Loads the CUDA runtime that comes with a libtorch, and asks it how many GPUs are usable. */
final class CudaRuntime {
  private static final String NAME = "cudart";

  private CudaRuntime() {}

  /** Asks the runtime of the libtorch in {@code folder}, which DJL will then find too. */
  static Libtorch.Choice probe(Path folder) {
    try {
      Optional<Path> own = library(folder, "cuda_runtime", NAME);
      if (own.isPresent()) {
        NativeLibrary.addSearchPath(NAME, linkTo(own.get()).toString());
      }
      CudaLibrary runtime = Native.load(NAME, CudaLibrary.class);
      int[] count = new int[1];
      int status = runtime.cudaGetDeviceCount(count);
      if (status == 0 && count[0] > 0) {
        return new Libtorch.Choice(folder, count[0], "");
      }
      int error = status == 0 ? CudaLibrary.ERROR_NO_DEVICE : status;
      String visible = System.getenv("CUDA_VISIBLE_DEVICES");
      return new Libtorch.Choice(
          folder, 0, explain(error, runtime.cudaGetErrorString(error), visible));
    } catch (IOException | LinkageError e) {
      return new Libtorch.Choice(
          folder,
          0,
          "The CUDA runtime of the libtorch in %s cannot be loaded (%s). Install that libtorch again, or put libcudart.so on LD_LIBRARY_PATH."
              .formatted(folder, e.toString().lines().findFirst().orElse("")));
    }
  }

  static String explain(int error, String text, @Nullable String visible) {
    String said = "CUDA says \"%s\" (error %d). ".formatted(text, error);
    if (visible != null && (visible.isBlank() || visible.startsWith("-"))) {
      return "CUDA_VISIBLE_DEVICES is '%s', which hides every GPU. Unset it.".formatted(visible);
    }
    if (error == CudaLibrary.INSUFFICIENT_DRIVER) {
      return said
          + "The NVIDIA driver is missing or too old: CUDA 12 needs 525 or later. Install one, or give the container its GPUs.";
    }
    return error == CudaLibrary.ERROR_NO_DEVICE && visible != null
        ? said
            + "CUDA_VISIBLE_DEVICES is '%s'. Name a GPU that nvidia-smi lists.".formatted(visible)
        : said + "Check that nvidia-smi lists a GPU for this user.";
  }

  /**
   * Loads the wheels' own linker and compiler first. Other NVIDIA libraries ask for them by name,
   * and would take older ones from LD_LIBRARY_PATH.
   */
  static void preload(Path folder) {
    Stream.of(library(folder, "nvjitlink", "nvJitLink"), library(folder, "cuda_nvrtc", "nvrtc"))
        .flatMap(Optional::stream)
        .forEach(library -> System.load(library.toString()));
  }

  /**
   * An archive has NVIDIA's libraries in its lib folder, and pip has them in packages beside it.
   */
  private static Optional<Path> library(Path folder, String wheel, String name) {
    String pattern = "lib" + name + "(-\\p{XDigit}+)?\\.so[.\\d]*";
    return Stream.of(".", "../../nvidia/" + wheel + "/lib", "../../nvidia/cu13/lib")
        .flatMap(place -> Stream.ofNullable(folder.resolve(place).toFile().listFiles()))
        .flatMap(files -> Stream.of(files).sorted())
        .filter(file -> file.getName().matches(pattern))
        .map(File::toPath)
        .findFirst();
  }

  /**
   * Makes a folder in which {@code runtime} has its plain name. JNA would otherwise prefer the
   * system's runtime, of whatever version, to a file whose name has a version in it.
   */
  private static Path linkTo(Path runtime) throws IOException {
    Path folder = Files.createTempDirectory("whetstone-cuda");
    folder.toFile().deleteOnExit();
    Files.createSymbolicLink(folder.resolve(System.mapLibraryName(NAME)), runtime.toRealPath())
        .toFile()
        .deleteOnExit();
    return folder;
  }
}
