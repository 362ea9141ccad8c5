package whetstone.internal.jobs.spark.runtime;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.RpcAddress;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.InputException;
import whetstone.internal.model.ModelException;
import whetstone.internal.model.files.AdapterFiles;
import whetstone.internal.model.files.EncoderFiles;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.storage.fs.Location;

/**
 * A model's files, which any process of a job can get onto its own disk.
 *
 * <p>What only the driver has is streamed from Spark's file server, by an executor that needs it.
 * {@code addFile} would push every checkpoint to every executor and never remove one, and a
 * broadcast would take the weights through both heaps.
 *
 * @param source a folder on the driver or on another file system, or a hub name
 * @param served the files that the driver hands out; none if executors go to the source themselves
 */
public record ModelFolder(Kind kind, String source, String fingerprint, List<String> served)
    implements Serializable {
  private static final ModelCache COPIES = new ModelCache();
  private static final Set<String> OFFERED = ConcurrentHashMap.newKeySet();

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
   * Opens a folder on any file system or a hub name, on the driver, and lets {@code check} try it.
   */
  public static ModelFolder open(
      Kind kind, String name, ModelFiles.Downloads downloads, Consumer<Path> check) {
    Function<Path, String> checked =
        folder -> {
          check.accept(folder);
          return kind.fingerprint(folder);
        };
    Location place = Location.of(name);
    if (!place.isLocal()) {
      String fingerprint = COPIES.add(copy -> fetch(place, copy, downloads, checked));
      return new ModelFolder(kind, place.address(), fingerprint, List.of());
    }
    Path folder =
        kind.folder(name.startsWith("file:") ? place.address() : name, downloads).toAbsolutePath();
    List<String> files = new ArrayList<>();
    ModelFiles.gather(folder, file -> Files.exists(folder.resolve(file)) && files.add(file));
    String fingerprint = checked.apply(folder);
    OFFERED.add(folder.toString());
    return new ModelFolder(kind, folder.toString(), fingerprint, files);
  }

  /** Lets executors fetch every folder that the driver has opened so far. */
  static void serve(SparkEnv driver) {
    for (String folder : OFFERED) {
      driver.rpcEnv().fileServer().addDirectoryIfAbsent(route(folder), new File(folder));
    }
  }

  /** A local folder whose files have the fingerprint. */
  public Path here() {
    Location place = Location.of(source);
    if (!place.isLocal()) {
      return COPIES.get(
          fingerprint, copy -> fetch(place, copy, ModelFiles.Downloads.UNSEEN, this::verified));
    }
    SparkEnv spark = SparkEnv.get();
    if (served.isEmpty() || spark == null || spark.executorId().equals("driver")) {
      Path folder = kind.folder(source, ModelFiles.Downloads.UNSEEN);
      verified(folder);
      return folder;
    }
    return !COPIES.has(fingerprint) && isShared()
        ? Path.of(source)
        : COPIES.get(fingerprint, copy -> fetchFromDriver(spark, copy));
  }

  private boolean isShared() {
    try {
      return Files.isDirectory(Path.of(source))
          && kind.fingerprint(Path.of(source)).equals(fingerprint);
    } catch (ModelException | UncheckedIOException somethingElse) {
      return false;
    }
  }

  private String fetchFromDriver(SparkEnv spark, Path copy) {
    String driver =
        new RpcAddress(
                spark.conf().get("spark.driver.host"), spark.conf().getInt("spark.driver.port", 0))
            .toSparkURL();
    for (String file : served) {
      try (InputStream in =
          Channels.newInputStream(
              spark.rpcEnv().openChannel(driver + route(source) + "/" + file))) {
        Files.createDirectories(copy.resolve(file).getParent());
        Files.copy(in, copy.resolve(file));
      } catch (IOException e) {
        throw new UncheckedIOException(
            "Cannot copy %s/%s from the driver to %s: %s"
                .formatted(source, file, copy, e.getMessage()),
            e);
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

  private static String route(String folder) {
    return "/model-" + Hashes.hex(folder);
  }
}
