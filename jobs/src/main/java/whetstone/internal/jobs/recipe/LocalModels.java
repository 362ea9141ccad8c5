package whetstone.internal.jobs.recipe;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.model.Policy;
import whetstone.internal.model.files.Architecture;
import whetstone.internal.model.files.EncoderFiles;
import whetstone.internal.model.files.ModelDownloader;
import whetstone.internal.model.files.ModelFiles;

/** Checks a recipe's models as far as that needs no download, no server and no GPU. */
final class LocalModels {
  private final List<String> names = new ArrayList<>();
  private @Nullable String policy;
  private @Nullable String encoder;

  /**
   * Notes the model that is trained. Only the last is checked, since a run that has passed an
   * external stage no longer needs those before.
   */
  void addPolicy(String name) {
    policy = name;
  }

  /** Notes another language model, if there is one. */
  void add(@Nullable String name) {
    if (name != null) {
      names.add(name);
    }
  }

  void addEncoder(@Nullable String name) {
    encoder = name;
  }

  /**
   * Refuses a folder that holds no usable model. Returns whether all of the models were folders.
   */
  boolean check() {
    add(policy);
    names.stream().filter(LocalModels::isLocal).forEach(ModelFiles::open);
    if (encoder != null && isLocal(encoder)) {
      EncoderFiles.open(encoder, (file, bytes, total) -> {});
    }
    return Stream.concat(names.stream(), Stream.ofNullable(encoder)).allMatch(LocalModels::isLocal);
  }

  /** A model's dimensions, if they can be had from a folder here or from the hub's config.json. */
  static Optional<Architecture> architecture(String model) {
    return isLocal(model)
        ? Optional.of(ModelFiles.open(model).architecture())
        : ModelDownloader.config(model).map(config -> Architecture.of(model, config));
  }

  /** Whether the model is a folder on this machine. */
  static boolean isLocal(String model) {
    return Policy.Kind.of(model).isEmpty()
        && !model.contains("://")
        && !ModelDownloader.isName(model);
  }
}
