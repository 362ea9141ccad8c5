package whetstone.internal.jobs.spark.runtime;

import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import whetstone.internal.core.InputException;
import whetstone.internal.model.ModelException;
import whetstone.internal.model.files.AdapterFiles;
import whetstone.internal.model.files.EncoderFiles;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.storage.fs.Location;

/**
 * A model's files, which the driver or any executor can get onto its own disk.
 *
 * <p>An executor downloads a folder that only the driver has through {@link DriverRpcPlugin}, when
 * it first needs it. {@code addFile} would push every checkpoint to every executor and never remove
 * one, and a broadcast would hold the weights in both heaps.
 *
 * @param source a folder on the driver or on another file system, or a hub name
 * @param served the files that the driver hands out; none if executors go to the source themselves
 */
public record ModelFolder(Kind kind, String source, String fingerprint, List<String> served)
    implements Serializable {
  private static final ModelCache CACHE = new ModelCache();

  public enum Kind {
    DECODER,
    ADAPTER,
    ENCODER;

    private String fingerprint(Path folder) {
      return switch (this) {
        case DECODER -> ModelFiles.open(folder.toString()).fingerprint();
        case ADAPTER -> AdapterFiles.open(folder).fingerprint();
        case ENCODER -> EncoderFiles.open(folder.toString()).fingerprint();
      };
    }

    private Path folder(String name, ModelFiles.Downloads downloads) {
      return switch (this) {
        case DECODER -> ModelFiles.open(name, downloads).folder();
        case ADAPTER -> Path.of(name);
        case ENCODER -> EncoderFiles.open(name, downloads).folder();
      };
    }
  }

  /**
   * Opens a folder on any file system, or a hub model, on the driver. {@code check} may reject it.
   */
  public static ModelFolder open(
      Kind kind, String name, ModelFiles.Downloads downloads, Consumer<Path> check) {
    Function<Path, String> checked =
        folder -> {
          check.accept(folder);
          return kind.fingerprint(folder);
        };
    Location location = Location.of(name);
    if (!location.isLocal()) {
      String fingerprint = CACHE.add(copy -> fetch(location, copy, downloads, checked));
      return new ModelFolder(kind, location.address(), fingerprint, List.of());
    }
    Path folder =
        kind.folder(name.startsWith("file:") ? location.address() : name, downloads)
            .toAbsolutePath();
    List<String> files = new ArrayList<>();
    ModelFiles.gather(folder, file -> Files.exists(folder.resolve(file)) && files.add(file));
    String fingerprint = checked.apply(folder);
    files.forEach(file -> DriverRpcPlugin.serve(folder.resolve(file)));
    return new ModelFolder(kind, folder.toString(), fingerprint, files);
  }

  /** Returns a local folder whose files have the fingerprint, and fetches them if need be. */
  public Path localPath() {
    Location location = Location.of(source);
    if (!location.isLocal()) {
      return CACHE.get(
          fingerprint, copy -> fetch(location, copy, ModelFiles.Downloads.NONE, this::verified));
    }
    if (served.isEmpty() || !DriverRpcPlugin.onExecutor()) {
      Path folder = kind.folder(source, ModelFiles.Downloads.NONE);
      verified(folder);
      return folder;
    }
    return !CACHE.has(fingerprint) && isOnSharedDisk()
        ? Path.of(source)
        : CACHE.get(fingerprint, this::fetchFromDriver);
  }

  private boolean isOnSharedDisk() {
    try {
      return Files.isDirectory(Path.of(source))
          && kind.fingerprint(Path.of(source)).equals(fingerprint);
    } catch (ModelException | UncheckedIOException somethingElse) {
      return false;
    }
  }

  private String fetchFromDriver(Path copy) {
    for (String file : served) {
      try {
        DriverRpcPlugin.download(source + "/" + file, copy.resolve(file));
      } catch (IOException | UncheckedIOException e) {
        throw new UncheckedIOException(
            "Cannot copy %s/%s from the driver to %s: %s"
                .formatted(source, file, copy, e.getMessage()),
            new IOException(e));
      }
    }
    return verified(copy);
  }

  private static String fetch(
      Location folder, Path copy, ModelFiles.Downloads downloads, Function<Path, String> check) {
    if (!folder.isFolder()) {
      throw new InputException(folder + " does not exist, or is not a model's folder.");
    }
    try {
      ModelFiles.gather(
          copy,
          name -> {
            Location file = folder.resolve(name);
            if (!file.exists()) {
              return false;
            }
            long size = file.size();
            downloads.received(name, 0, size);
            file.copyTo(Location.of(copy.resolve(name).toString()));
            downloads.received(name, size, size);
            return true;
          });
      return check.apply(copy);
    } catch (ModelException e) {
      throw new InputException(
          String.valueOf(e.getMessage()).replace(copy.toString(), folder.address()), e);
    }
  }

  private String verified(Path folder) {
    if (!kind.fingerprint(folder).equals(fingerprint)) {
      throw new InputException(
          source
              + " has changed since the run opened it. Leave a model as it is while it is in use, and run again.");
    }
    return fingerprint;
  }
}
