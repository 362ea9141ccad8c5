package whetstone.internal.jobs.recipe;

import com.google.common.collect.Lists;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.jobs.steps.Backend;
import whetstone.internal.model.EncoderFiles;
import whetstone.internal.model.ModelFiles;
import whetstone.internal.model.Policy;

/** Checks a recipe's models as far as that needs no download, no server and no GPU. */
final class LocalModels {
  private LocalModels() {}

  /** Refuses a folder that holds no usable model. Returns whether all of them were folders. */
  static boolean check(Recipe recipe) {
    recipe.checkTrainers(Backend.DEFAULT);
    List<@Nullable String> names = Lists.newArrayList(recipe.model, recipe.decontam.judgeModel());
    for (Stage stage : recipe.stages) {
      if (stage.estimation() != null && stage.estimation().strong() != null) {
        names.add(stage.estimation().strong().model());
      }
      if (stage.external() != null && stage.external().model() != null) {
        // A run that has got this far no longer needs the model that it began with.
        names.set(0, stage.external().model());
      }
    }
    names.removeIf(Objects::isNull);
    names.stream().filter(LocalModels::isLocal).forEach(ModelFiles::open);
    String encoder = recipe.decontam.embeddingModel();
    if (encoder != null && isLocal(encoder)) {
      EncoderFiles.open(encoder, (file, bytes, total) -> {});
    }
    return Stream.concat(names.stream(), Stream.ofNullable(encoder)).allMatch(LocalModels::isLocal);
  }

  private static boolean isLocal(String model) {
    Path path = Path.of(model);
    boolean mayBeOnHub =
        !path.isAbsolute() && path.getNameCount() == 2 && !Files.isDirectory(path.getName(0));
    return Policy.Kind.of(model).isEmpty() && !model.contains("://") && !mayBeOnHub;
  }
}
