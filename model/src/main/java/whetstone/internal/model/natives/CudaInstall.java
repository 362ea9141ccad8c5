package whetstone.internal.model.natives;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import whetstone.internal.model.ModelException;

/**
 * Installs a CUDA libtorch in the user's cache, from the native libraries in PyTorch's wheel and in
 * the NVIDIA wheels that it requires. They keep the wheels' layout, by which they find one another.
 */
public final class CudaInstall {
  /** The variable by which a driver tells its executors where its own cache is. */
  public static final String DRIVER_CACHE = "WHETSTONE_DRIVER_CACHE";

  /** The room for the libraries, and for the one wheel that is being unpacked. */
  public static final long NEEDED_BYTES = 6_000_000_000L;

  private static final String CACHE = "WHETSTONE_CACHE";
  private static final String LIB = "torch/lib";
  private static final Pattern LIBRARY = Pattern.compile("(\\w+/)+lib/[\\w+-]+\\.so[.\\d]*");

  /** These serve Python, or are parts of CUDA that libtorch never calls. */
  private static final Pattern UNUSED =
      Pattern.compile("/lib(torch_python|torch_global_deps|shm|cusolverMg|nvblas|cufftw)\\.so");

  private static final Pattern NVIDIA_REQUIREMENT =
      Pattern.compile("(?m)^Requires-Dist: (nvidia-[\\w-]+) ?\\(?(==[\\w.]+)");

  private final Path folder;
  private final Pip pip;
  private final long neededBytes;

  /** Will install into the user's cache, with the pip of the program {@code python}. */
  public CudaInstall(String python) {
    this(cache(), new Pip(List.of(python, "-m", "pip")), NEEDED_BYTES);
  }

  CudaInstall(Path cache, Pip pip, long neededBytes) {
    this.folder = within(cache);
    this.pip = pip;
    this.neededBytes = neededBytes;
  }

  /** The folder in which Whetstone keeps what it installs for this user. */
  public static Path cache() {
    return variable(CACHE)
        .or(() -> variable("XDG_CACHE_HOME").map(caches -> caches.resolve("whetstone")))
        .orElse(Path.of(System.getProperty("user.home"), ".cache", "whetstone"))
        .toAbsolutePath()
        .normalize();
  }

  /** The lib folder of the one that is installed, in this user's cache or else in the driver's. */
  static Optional<Path> find() {
    return Stream.concat(Stream.of(cache()), variable(DRIVER_CACHE).stream())
        .map(cache -> within(cache).resolve(LIB))
        .filter(Libtorch::isForCuda)
        .findFirst();
  }

  private static Optional<Path> variable(String name) {
    return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isEmpty()).map(Path::of);
  }

  private static Path within(Path cache) {
    return cache.resolve("libtorch-" + Libtorch.neededVersion() + "-cuda");
  }

  /** Where libtorch's own libraries are, or will be. */
  public Path lib() {
    return folder.resolve(LIB);
  }

  public boolean isDone() {
    return Libtorch.isForCuda(lib());
  }

  /** Installs it whole or not at all, unless it is there already. */
  public void run(Consumer<String> notes) {
    if (isDone()) {
      return;
    }
    pip.check();
    Path work = Path.of(folder + ".partial");
    try {
      MoreFiles.createParentDirectories(folder);
      try (FileChannel lock = FileChannel.open(Path.of(folder + ".lock"), CREATE, WRITE)) {
        if (lock.tryLock() == null) {
          notes.accept("Waiting for another install into " + folder);
          lock.lock();
        }
        if (!isDone()) {
          // An install that was killed has left its work behind.
          delete(work);
          try {
            assemble(Files.createDirectory(work), notes);
          } finally {
            delete(work);
          }
        }
      }
    } catch (IOException e) {
      throw new ModelException(
          "Cannot install into %s (%s). Mend that, or name another folder with %s."
              .formatted(folder, e, CACHE),
          e);
    }
  }

  private void assemble(Path work, Consumer<String> notes) throws IOException {
    long free = Files.getFileStore(work).getUsableSpace();
    if (free < neededBytes) {
      throw new ModelException(
          String.format(
              Locale.ROOT,
              "%s needs %.1f GB, and its disk has %.1f GB free. Free some, or name another folder with %s.",
              folder,
              neededBytes / 1e9,
              free / 1e9,
              CACHE));
    }
    Path staged = work.resolve("staged");
    String torch = "torch==" + Libtorch.neededVersion();
    notes.accept("Fetching " + torch);
    List<String> nvidia =
        NVIDIA_REQUIREMENT
            .matcher(unpack(pip.download(torch, work), staged))
            .results()
            .map(requirement -> requirement.group(1) + requirement.group(2))
            .toList();
    if (!Libtorch.isForCuda(staged.resolve(LIB))) {
      throw new ModelException(
          "The %s that pip fetched was built without CUDA. Take any index of CPU builds out of pip's settings."
              .formatted(torch));
    }
    for (int i = 0; i < nvidia.size(); i++) {
      notes.accept("Fetching %s (%d of %d)".formatted(nvidia.get(i), i + 1, nvidia.size()));
      unpack(pip.download(nvidia.get(i), work), staged);
    }
    Files.writeString(staged.resolve("torch/build-version"), Libtorch.neededVersion() + "\n");
    delete(folder);
    Files.move(staged, folder, StandardCopyOption.ATOMIC_MOVE);
  }

  /** Copies out the wheel's libraries and licences, deletes it, and returns its metadata. */
  private static String unpack(Path wheel, Path target) throws IOException {
    String metadata = "";
    try (ZipFile zip = new ZipFile(wheel.toFile())) {
      for (ZipEntry entry : zip.stream().toList()) {
        String name = entry.getName();
        try (InputStream in = zip.getInputStream(entry)) {
          if (name.matches("[^/]+\\.dist-info/METADATA")) {
            metadata = new String(in.readAllBytes(), UTF_8);
          } else if ((LIBRARY.matcher(name).matches() && !UNUSED.matcher(name).find())
              || name.matches("(?i)[\\w.+-]+\\.dist-info/(LICENSE|NOTICE)(\\.txt)?")) {
            MoreFiles.createParentDirectories(target.resolve(name));
            Files.copy(in, target.resolve(name));
          }
        }
      }
    }
    Files.delete(wheel);
    return metadata;
  }

  private static void delete(Path folder) throws IOException {
    if (Files.exists(folder)) {
      MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
    }
  }
}
