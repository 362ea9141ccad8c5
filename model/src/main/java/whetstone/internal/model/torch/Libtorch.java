package whetstone.internal.model.torch;

import ai.djl.util.Utils;
import ai.djl.util.cuda.CudaUtils;
import com.google.common.base.Splitter;
import com.google.common.io.Resources;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import whetstone.internal.model.ModelException;
import whetstone.internal.model.Tracking;

/** Which libtorch this process will load, known before it does: a wrong one crashes the JVM. */
public final class Libtorch {
  private static final String PATH = "PYTORCH_LIBRARY_PATH";
  private static final String LIBRARY = System.mapLibraryName("torch");
  private static final Pattern VERSION = Pattern.compile("\\d+\\.\\d+\\.\\d+");

  /** Where an archive, a wheel and a conda package state their version, beside lib/. */
  private static final List<String> VERSION_FILES =
      List.of("build-version", "version.py", "share/cmake/Torch/TorchConfigVersion.cmake");

  static {
    Tracking.optOut();
  }

  private Libtorch() {}

  /** Must run before DJL's engine loads. */
  static void prepare() {
    if (supplied().isPresent()) {
      // DJL's own guess names bindings that it no longer ships.
      System.getProperties().putIfAbsent("PYTORCH_FLAVOR", hasCuda() ? "cu128" : "cpu");
    } else if (hasCuda() && CudaUtils.getGpuCount() == 0) {
      throw new ModelException(
          "This build is for CUDA, and finds no GPU or no CUDA runtime here. Build without -Pcuda to run on the CPU.");
    }
  }

  /** Refuses a libtorch of the user's that the bindings were not built for. */
  public static void checkSupplied() {
    supplied();
  }

  /** Whether libtorch was built with CUDA. */
  public static boolean hasCuda() {
    return supplied()
        .map(folder -> Files.exists(folder.resolve(System.mapLibraryName("torch_cuda"))))
        .orElseGet(() -> property("native/lib/pytorch.properties", "flavor").startsWith("cu"));
  }

  /** How many GPUs libtorch can use in this process. */
  public static int gpus() {
    return hasCuda() ? CudaUtils.getGpuCount() : 0;
  }

  private static Optional<Path> supplied() {
    return Optional.ofNullable(Utils.getEnvOrSystemProperty(PATH))
        .filter(paths -> !paths.isEmpty())
        .map(paths -> check(paths, Utils.getEnvOrSystemProperty("PYTORCH_VERSION")));
  }

  /** The folder that DJL will pick from {@code paths}, if its version is right. */
  static Path check(String paths, @Nullable String declared) {
    Path folder =
        Splitter.on(File.pathSeparatorChar)
            .splitToStream(paths)
            .map(path -> Path.of(path).toAbsolutePath().normalize())
            .map(path -> path.endsWith(LIBRARY) ? path.resolveSibling("") : path)
            .filter(path -> Files.isRegularFile(path.resolve(LIBRARY)))
            .findFirst()
            .orElseThrow(
                () ->
                    new ModelException(
                        "%s is %s, which holds no %s. Name libtorch's lib folder."
                            .formatted(PATH, paths, LIBRARY)));
    String needed = version(property("jnilib/pytorch.properties", "jni_version")).orElseThrow();
    Optional<String> found =
        VERSION_FILES.stream()
            .map(folder::resolveSibling)
            .filter(Files::isRegularFile)
            .flatMap(file -> version(read(file)).stream())
            .findFirst()
            .or(() -> Optional.ofNullable(declared).flatMap(Libtorch::version));
    if (found.isEmpty()) {
      throw new ModelException(
          "%s names %s, which does not say its version. If it is libtorch %s, set PYTORCH_VERSION=%s."
              .formatted(PATH, folder, needed, needed));
    }
    if (!found.get().equals(needed)) {
      throw new ModelException(
          "%s names libtorch %s in %s, but Whetstone's bindings work only with %s. Name that version, or unset it."
              .formatted(PATH, found.get(), folder, needed));
    }
    return folder;
  }

  private static Optional<String> version(String text) {
    return Optional.of(VERSION.matcher(text)).filter(Matcher::find).map(Matcher::group);
  }

  private static String read(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String property(String resource, String key) {
    try (InputStream in = Resources.getResource(Libtorch.class, "/" + resource).openStream()) {
      Properties properties = new Properties();
      properties.load(in);
      return properties.getProperty(key, "");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
