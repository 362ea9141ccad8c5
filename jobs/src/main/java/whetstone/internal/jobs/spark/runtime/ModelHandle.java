package whetstone.internal.jobs.spark.runtime;

import java.io.Serializable;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Console;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Progress;
import whetstone.internal.model.ModelException;
import whetstone.internal.model.Policy;
import whetstone.internal.model.files.AdapterFiles;
import whetstone.internal.model.files.EncoderFiles;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.files.Tokenizer;
import whetstone.internal.model.generate.Engine;
import whetstone.internal.model.natives.Libtorch;
import whetstone.internal.model.train.TrainableModel;
import whetstone.internal.storage.fs.Location;

/**
 * A model that has been checked to run.
 *
 * @param address an absolute folder on any file system, a hub name or {@code NAME@URL}
 * @param files how a task gets the weights; unused for a server's model
 * @param base the model that {@code files} adapt, if they are an adapter's
 */
public record ModelHandle(
    String address, EngineSettings backend, ModelFolder files, @Nullable ModelHandle base)
    implements Serializable {
  /** A model that is not opened now, and whose files the driver does not hand out. */
  public ModelHandle(String address, String fingerprint, EngineSettings backend) {
    this(
        address,
        backend,
        new ModelFolder(ModelFolder.Kind.DECODER, address, fingerprint, List.of()),
        null);
  }

  /** Opens a folder, a hub name, which it downloads if need be, or a server's model. */
  public static ModelHandle open(String name, EngineSettings backend, Console console) {
    return open(name, backend, console, null);
  }

  /**
   * {@code known} is the base of an adapter, if the caller has it; else the adapter names its own.
   */
  public static ModelHandle open(
      String name, EngineSettings backend, Console console, @Nullable ModelHandle known) {
    Optional<Policy.Kind> served = Policy.Kind.of(name);
    if (served.isPresent()) {
      String fingerprint =
          served
              .get()
              .check(name, backend.limits(), warning -> console.note("Warning: " + warning));
      return new ModelHandle(name, fingerprint, backend);
    }
    Libtorch.checkSupplied();
    backend.checkTasks();
    if (!isAdapter(name)) {
      return open(ModelFolder.Kind.DECODER, name, backend, console, ModelHandle::checkTemplate);
    }
    ModelHandle adapter = open(ModelFolder.Kind.ADAPTER, name, backend, console, folder -> {});
    AdapterFiles files = AdapterFiles.open(adapter.files.here());
    try {
      ModelHandle base =
          known != null
              ? known
              : open(
                  ModelFolder.Kind.DECODER,
                  files.base(),
                  backend,
                  console,
                  ModelHandle::checkTemplate);

      ModelHandle adapted = new ModelHandle(adapter.address, backend, adapter.files, base);
      // Refuses an adapter that does not fit its base.
      adapted.weights();
      return adapted;
    } catch (ModelException | InputException e) {
      throw files.about(name, e);
    }
  }

  private static boolean isAdapter(String name) {
    Location place = Location.of(name);
    return place.resolve(AdapterFiles.CONFIG).exists()
        && !place.resolve(ModelFiles.CONFIG).exists();
  }

  /** This model without its adapter, if it has one. */
  public ModelHandle whole() {
    return base == null ? this : base;
  }

  private static void checkTemplate(Path folder) {
    try (Tokenizer tokenizer = new Tokenizer(ModelFiles.open(folder.toString()))) {
      tokenizer.prompt(List.of(Map.of("role", "user", "content", "Does the chat template work?")));
    }
  }

  public String fingerprint() {
    return base == null
        ? files.fingerprint()
        : AdapterFiles.fingerprint(base.fingerprint(), files.fingerprint());
  }

  /** What a task generates with. */
  public Policy policy() {
    return Policy.Kind.of(address)
        .map(served -> served.policy(address, backend.limits()))
        .orElseGet(() -> Engine.policy(this::weights, fingerprint(), backend.hardware()));
  }

  /** Refuses a model that the driver cannot train as {@code backend} says. */
  public static void checkTrainable(String name, EngineSettings backend) {
    if (Policy.Kind.of(name).isPresent()) {
      throw new InputException(
          "A server's model cannot be trained here, since its weights stay on the server. Name a folder or a hub model.");
    }
    backend.checkDriver();
  }

  /** The weights in the driver's memory, to train. */
  public TrainableModel trainable() {
    checkTrainable(address, backend);
    return new TrainableModel(weights(), backend.hardware());
  }

  private ModelFiles weights() {
    return base == null
        ? ModelFiles.open(files.here().toString())
        : base.weights().with(AdapterFiles.open(files.here()));
  }

  /** Like {@link #open}, for a sentence encoder. */
  public static ModelHandle encoder(String name, Console console) {
    if (Policy.Kind.of(name).isPresent()) {
      throw new InputException("An embedding-model must be a folder or a hub name, not a server.");
    }
    Libtorch.checkSupplied();
    return open(ModelFolder.Kind.ENCODER, name, EngineSettings.DEFAULT, console, folder -> {});
  }

  /** An {@linkplain #encoder encoder's} unit vector for each text. */
  public List<float[]> embed(List<String> texts) {
    return Engine.embed(() -> EncoderFiles.open(files.here().toString()), fingerprint(), texts);
  }

  private static ModelHandle open(
      ModelFolder.Kind kind,
      String name,
      EngineSettings backend,
      Console console,
      Consumer<Path> check) {
    Map<String, Progress> downloads = new HashMap<>();
    try {
      ModelFolder files =
          ModelFolder.open(
              kind,
              name,
              (file, bytes, total) -> {
                if (!downloads.containsKey(file)) {
                  downloads.values().forEach(Progress::close);
                }
                downloads
                    .computeIfAbsent(
                        file, first -> console.progress(name + "/" + file, total, "bytes"))
                    .reached(bytes, "");
              },
              check);
      Location place = Location.of(name);
      return new ModelHandle(place.isFolder() ? place.address() : name, backend, files, null);
    } finally {
      downloads.values().forEach(Progress::close);
    }
  }
}
