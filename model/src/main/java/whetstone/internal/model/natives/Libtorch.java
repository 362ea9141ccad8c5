package whetstone.internal.model.natives;

import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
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
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import whetstone.internal.model.ModelException;

/**
 * Chooses and checks the libtorch that this process will load, since a wrong one crashes the JVM.
 * It is the one that the user names, or else the {@linkplain CudaInstall installed one} if that can
 * use a GPU here, or else the jar's, which is for the CPU.
 */
public final class Libtorch {
  private static final String PATH = "PYTORCH_LIBRARY_PATH";
  private static final String LIBRARY = System.mapLibraryName("torch");
  private static final Pattern VERSION = Pattern.compile("\\d+\\.\\d+\\.\\d+");

  /** Where an archive, a wheel and a conda package state their version, beside lib/. */
  private static final List<String> VERSION_FILES =
      List.of("build-version", "version.py", "share/cmake/Torch/TorchConfigVersion.cmake");

  private static final Supplier<Choice> CHOICE = Suppliers.memoize(Libtorch::choose);

  /**
   * A libtorch, and the GPUs that it can use.
   *
   * @param folder the lib folder, or null for the jar's libtorch
   * @param gpus how many GPUs that libtorch can use
   * @param whyNoGpu why it can use none and how to fix that, or empty if it can use some
   */
  record Choice(@Nullable Path folder, int gpus, String whyNoGpu) {}

  private Libtorch() {}

  /** Must run before DJL's engine loads. */
  public static void prepare() {
    Path folder = CHOICE.get().folder();
    if (folder == null) {
      return;
    }
    System.setProperty(PATH, folder.toString());
    // DJL's own guess names bindings that it no longer ships.
    System.getProperties().putIfAbsent("PYTORCH_FLAVOR", hasCuda() ? "cu128" : "cpu");
    if (hasCuda()) {
      CudaRuntime.preload(folder);
      if (gpus() == 0) {
        System.getProperties()
            .putIfAbsent("ai.djl.pytorch.native_helper", DriverlessLoader.class.getName());
      }
    }
  }

  /**
   * Must run before DJL's {@code CudaUtils} loads, since that looks for CUDA's runtime only once.
   */
  public static void findCudaRuntime() {
    try {
      checkSupplied();
    } catch (ModelException e) {
      // A tokenizer needs no libtorch. Whatever does need it meets the same refusal again.
    }
  }

  /** Refuses a libtorch of the user's that the bindings were not built for. */
  public static void checkSupplied() {
    folder();
  }

  /** The lib folder of this process's libtorch, or empty for the jar's. */
  public static Optional<Path> folder() {
    return Optional.ofNullable(CHOICE.get().folder());
  }

  /** Whether libtorch was built with CUDA. */
  public static boolean hasCuda() {
    return folder().filter(Libtorch::isForCuda).isPresent();
  }

  /** How many GPUs libtorch can use in this process. */
  public static int gpus() {
    return CHOICE.get().gpus();
  }

  /** Why {@link #gpus} is 0 and how to fix that, in full sentences; otherwise empty. */
  public static String whyNoGpu() {
    return CHOICE.get().whyNoGpu();
  }

  /** The version of libtorch that the jar's bindings were built for. */
  public static String neededVersion() {
    return version(bindingsVersion()).orElseThrow();
  }

  static boolean isForCuda(Path folder) {
    return Files.exists(folder.resolve(System.mapLibraryName("torch_cuda")));
  }

  private static Choice choose() {
    String paths = setting(PATH);
    if (paths == null) {
      return CudaInstall.find()
          .map(CudaRuntime::probe)
          .map(found -> found.gpus() > 0 ? found : new Choice(null, 0, found.whyNoGpu()))
          .orElse(
              new Choice(null, 0, "No CUDA libtorch is installed. Run whetstone install-cuda."));
    }
    String advice = " Unset it, and run whetstone install-cuda.";
    if (paths.isEmpty()) {
      // DJL prefers even an empty variable to the property through which we name a folder.
      return new Choice(null, 0, PATH + " is empty, which selects the CPU's libtorch." + advice);
    }
    Path folder = check(paths, setting("PYTORCH_VERSION"));
    return isForCuda(folder)
        ? CudaRuntime.probe(folder)
        : new Choice(folder, 0, PATH + " names a libtorch that was built without CUDA." + advice);
  }

  /** A variable, or else the system property of its name, which is how DJL reads its settings. */
  private static @Nullable String setting(String name) {
    return System.getenv().getOrDefault(name, System.getProperty(name));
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
    if (hasOwnBindings(folder)) {
      return folder;
    }
    String needed = neededVersion();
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

  /** DJL loads bindings of either name from the folder, in place of the jar's. */
  private static boolean hasOwnBindings(Path folder) {
    String name = System.mapLibraryName("djl_torch");
    String djl = Splitter.on('-').limit(2).splitToList(bindingsVersion()).get(1);
    return Files.exists(folder.resolve(name)) || Files.exists(folder.resolve(djl + "-" + name));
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

  /** The versions of libtorch and of DJL, with a hyphen between them. */
  private static String bindingsVersion() {
    try (InputStream in =
        Resources.getResource(Libtorch.class, "/jnilib/pytorch.properties").openStream()) {
      Properties properties = new Properties();
      properties.load(in);
      return properties.getProperty("jni_version", "");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
