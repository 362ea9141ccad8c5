package whetstone.internal.model.train;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import whetstone.internal.model.ModelException;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.files.Safetensors;
import whetstone.internal.model.torch.Torch;

/** Trains a decoder in place on a {@link Loss}, with AdamW. */
public final class TrainingEngine implements AutoCloseable {
  private static final int FORMAT = 1;
  private static final String TENSORS = "learner.safetensors";
  private static final String COUNTS = "learner.json";
  private static final double BETA_1 = 0.9;
  private static final double BETA_2 = 0.99;

  private final Options options;
  private final NDManager memory;
  private final Parameters parameters;
  private final NDList gradients;
  private final NDList firstMoments;
  private final NDList secondMoments;
  private int updates;

  /**
   * How a decoder is trained.
   *
   * @param weightDecay of matrices; norms and biases have none
   * @param largestNorm what a longer gradient is scaled down to
   * @param loraRank 0 to train every weight
   * @param keepsReference whether a loss may have a KL term, to the weights as they came
   * @param seed of the adapters' first values
   */
  public record Options(
      int microBatchTokens,
      double weightDecay,
      double largestNorm,
      int loraRank,
      double loraAlpha,
      boolean keepsReference,
      long seed) {}

  public TrainingEngine(TrainableModel decoder, int microBatchTokens) {
    this(decoder, new Options(microBatchTokens, 0, 1, 0, 0, false, 0));
  }

  public TrainingEngine(TrainableModel decoder, Options options) {
    this.options = options;
    memory = decoder.scope();
    parameters = new Parameters(decoder, options, memory);
    gradients = parameters.zeros("sums", memory);
    firstMoments = parameters.zeros("first", memory);
    secondMoments = parameters.zeros("second", memory);
  }

  public MiniBatch batch(List<Example> examples, Loss loss) {
    checkArgument(loss.kl() == 0 || options.keepsReference, "A KL term needs a reference.");
    return new MiniBatch(
        parameters, gradients, loss, PackedRows.of(examples, options.microBatchTokens));
  }

  /** Adds the gradient of −Σ weight · log p(token) to the next update, and returns that loss. */
  public double accumulate(List<Example> examples, double temperature) {
    return -batch(examples, Loss.likelihood(temperature)).accumulate().likelihood();
  }

  /** Applies the accumulated gradient, and returns its norm before clipping. */
  public double update(double learningRate) {
    try (NDManager scope = parameters.scope()) {
      NDArray settings =
          scope.create(
              new double[] {
                ++updates, learningRate, BETA_1, BETA_2, options.largestNorm, options.weightDecay
              });
      float norm =
          Torch.call(
                  scope,
                  "update",
                  parameters.trained,
                  gradients,
                  firstMoments,
                  secondMoments,
                  settings)
              .getFloat();
      if (!Float.isFinite(norm)) {
        throw new ModelException(
            "Training diverged: the gradient of update %d is not finite. Lower learning-rate."
                .formatted(updates));
      }
      parameters.merge();
      return norm;
    }
  }

  /** Writes all that the next update depends on into {@code folder}, beside any other files. */
  public void save(Path folder) throws IOException {
    Files.createDirectories(folder);
    Map<String, NDArray> state = state();
    Safetensors.write(
        folder.resolve(TENSORS),
        shapes(state),
        name -> Torch.bytes(requireNonNull(state.get(name))));
    Files.writeString(
        folder.resolve(COUNTS),
        ModelFiles.JSON
            .createObjectNode()
            .put("format_version", FORMAT)
            .put("updates", updates)
            .toString());
  }

  /** Takes up where {@link #save} left off. The weights that it began with stay the reference. */
  public void restore(Path folder) throws IOException {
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
    Map<String, NDArray> state = state();
    Safetensors.locate(List.of(folder.resolve(TENSORS)), shapes(state))
        .forEach((name, stored) -> Torch.load(stored, requireNonNull(state.get(name))));
    parameters.merge();
  }

  private Map<String, NDArray> state() {
    return Maps.uniqueIndex(
        Iterables.concat(parameters.trained, firstMoments, secondMoments), NDArray::getName);
  }

  private static Map<String, long[]> shapes(Map<String, NDArray> tensors) {
    return Maps.transformValues(tensors, tensor -> tensor.getShape().getShape());
  }

  NDList gradients() {
    return gradients;
  }

  @Override
  public void close() {
    memory.close();
  }
}
