package whetstone.internal.jobs.recipe;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import whetstone.internal.jobs.steps.Backend;
import whetstone.internal.model.Policy;
import whetstone.internal.model.files.Architecture;
import whetstone.internal.model.files.EncoderFiles;
import whetstone.internal.model.files.Hub;
import whetstone.internal.model.files.ModelFiles;

/** Checks a recipe's models as far as that needs no download, no server and no GPU. */
final class LocalModels {
  private LocalModels() {}

  /** Refuses a folder that holds no usable model. Returns whether all of them were folders. */
  static boolean check(Recipe recipe) {
    recipe.checkTrainers(Backend.DEFAULT);
    String first = recipe.model;
    List<String> names = new ArrayList<>();
    for (Stage stage : recipe.stages) {
      if (stage.estimation() != null && stage.estimation().strong() != null) {
        names.add(stage.estimation().strong().model());
      }
      if (stage.external() != null && stage.external().model() != null) {
        // A run that has got this far no longer needs the model that it began with.
        first = stage.external().model();
      }
    }
    Stream.of(first, recipe.decontam.judgeModel()).filter(Objects::nonNull).forEach(names::add);
    names.stream().filter(LocalModels::isLocal).forEach(ModelFiles::open);
    String encoder = recipe.decontam.embeddingModel();
    if (encoder != null && isLocal(encoder)) {
      EncoderFiles.open(encoder, (file, bytes, total) -> {});
    }
    return Stream.concat(names.stream(), Stream.ofNullable(encoder)).allMatch(LocalModels::isLocal);
  }

  /** A model's dimensions, if they can be had from a folder here or from the hub's config.json. */
  static Optional<Architecture> architecture(String model) {
    return isLocal(model)
        ? Optional.of(ModelFiles.open(model).architecture())
        : Hub.config(model).map(config -> Architecture.of(model, config));
  }

  private static boolean isLocal(String model) {
    return Policy.Kind.of(model).isEmpty() && !model.contains("://") && !Hub.isName(model);
  }
}
