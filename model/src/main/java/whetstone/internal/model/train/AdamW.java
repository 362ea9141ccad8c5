package whetstone.internal.model.train;

import static java.util.Objects.requireNonNull;
import static whetstone.internal.model.torch.NativeResources.closingOnFailure;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import whetstone.internal.core.Json;
import whetstone.internal.model.ModelException;
import whetstone.internal.model.files.DType;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.files.Safetensors;
import whetstone.internal.model.torch.Script;
import whetstone.internal.model.torch.ScriptValue;
import whetstone.internal.model.torch.Weights;

/** The AdamW optimizer. It keeps gradients and moments in float32, and saves and restores them. */
final class AdamW implements AutoCloseable {
  private static final int FORMAT = 1;
  private static final String TENSORS = "learner.safetensors";
  private static final String COUNTS = "learner.json";
  private static final double BETA_1 = 0.9;
  private static final double BETA_2 = 0.99;

  final Weights trained;
  final Weights gradients;

  private final Script script;

  private final Weights firstMoments;
  private final Weights secondMoments;
  private int updates;

  AdamW(Script script, Weights trained) {
    this.script = script;
    this.trained = trained;
    Supplier<Weights> zeros = () -> Weights.zeros(script, trained.shapes(), DType.FLOAT32);
    gradients = zeros.get();
    firstMoments = closingOnFailure(zeros, gradients);
    secondMoments = closingOnFailure(zeros, gradients, firstMoments);
  }

  /** Applies the gradients and clears them. Returns their norm before clipping. */
  double step(double learningRate, double maxGradientNorm, double weightDecay) {
    double[] settings = {++updates, learningRate, BETA_1, BETA_2, maxGradientNorm, weightDecay};
    try (ScriptValue result =
        script.call("update", trained, gradients, firstMoments, secondMoments, settings)) {
      gradients.clear();
      float norm = result.floats()[0];
      if (!Float.isFinite(norm)) {
        throw new ModelException(
            "Training diverged: the gradient of update %d is not finite. Lower learning-rate."
                .formatted(updates));
      }
      return norm;
    }
  }

  /** Writes all that the next step depends on into {@code folder}, beside any other files. */
  void save(Path folder) throws IOException {
    Files.createDirectories(folder);
    Map<String, Safetensors.Source> sources =
        Map.copyOf(Maps.transformValues(state(), part -> part.source(DType.FLOAT32)));
    Safetensors.write(
        folder.resolve(TENSORS),
        shapes(),
        DType.FLOAT32,
        (name, out) -> {
          int split = name.indexOf('.') + 1;
          requireNonNull(sources.get(name.substring(0, split))).write(name.substring(split), out);
        });
    ObjectNode counts = Json.object().put("format_version", FORMAT).put("updates", updates);
    Files.writeString(folder.resolve(COUNTS), counts.toString());
  }

  /** Takes up where {@link #save} left off. */
  void restore(Path folder) throws IOException {
    JsonNode counts = ModelFiles.read(folder.resolve(COUNTS));
    if (counts.path("format_version").asInt() > FORMAT) {
      throw new ModelException(
          "%s has format version %s, and this release reads up to %d. Upgrade Whetstone."
              .formatted(folder.resolve(COUNTS), counts.path("format_version"), FORMAT));
    }
    if (!counts.path("updates").isInt()) {
      throw new ModelException(
          "%s has no count of updates. Delete %s to train without it."
              .formatted(folder.resolve(COUNTS), folder));
    }
    updates = counts.path("updates").asInt();
    Map<String, Safetensors.TensorLocation> stored =
        Safetensors.locate(List.of(folder.resolve(TENSORS)), shapes());
    Set<String> names = trained.shapes().keySet();
    for (Map.Entry<String, Weights> part : state().entrySet()) {
      part.getValue()
          .load(Maps.toMap(names, name -> requireNonNull(stored.get(part.getKey() + name))));
    }
  }

  /** The tensors to save, by the prefix of their names in the file. */
  private Map<String, Weights> state() {
    return ImmutableMap.of("w.", trained, "first.", firstMoments, "second.", secondMoments);
  }

  private Map<String, long[]> shapes() {
    Map<String, long[]> shapes = new LinkedHashMap<>();
    for (String prefix : state().keySet()) {
      trained.shapes().forEach((name, shape) -> shapes.put(prefix + name, shape));
    }
    return shapes;
  }

  @Override
  public void close() {
    List.of(gradients, firstMoments, secondMoments).forEach(Weights::close);
  }
}
