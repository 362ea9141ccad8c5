package whetstone.internal.model.train;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import whetstone.internal.model.torch.Torch;

/**
 * Which tensors a learner trains, and which it keeps as they came.
 *
 * <p>With LoRA (arXiv 2106.09685) a projection is W + (alpha / rank) · B · A, and only A and B are
 * trained. The decoder holds that sum, so generating and saving know nothing of adapters; W is a
 * frozen copy here, and serves as the reference too.
 */
final class Parameters {
  /** The decoder's own weights, or the adapters. */
  final NDList trained = new NDList();

  /** The leading arguments of a forward pass with the weights as they are now. */
  final NDList policy = new NDList();

  /** The same with the weights as they came, if those were to be kept. */
  final NDList reference = new NDList();

  /** What multiplies an adapter. */
  final double scale;

  private final TrainableModel decoder;
  private final boolean adapted;

  Parameters(TrainableModel decoder, TrainingEngine.Options options, NDManager memory) {
    this.decoder = decoder;
    adapted = options.loraRank() > 0;
    scale = adapted ? options.loraAlpha() / options.loraRank() : 1;
    Set<String> weights =
        decoder.weights().stream().map(NDArray::getName).collect(Collectors.toSet());
    Random random = new Random(options.seed());
    for (NDArray tensor : decoder.arguments()) {
      String name = tensor.getName();
      boolean changes = weights.contains(name) && (!adapted || name.endsWith("_proj.weight"));
      boolean copied = changes && (adapted || options.keepsReference());
      reference.add(copied ? own(tensor.duplicate(), name, memory) : tensor);
      if (changes) {
        trained.addAll(
            adapted ? adapter(tensor, options.loraRank(), random, memory) : List.of(tensor));
      }
    }
    policy.addAll(adapted ? new NDList(reference).addAll(trained) : decoder.arguments());
  }

  /** A is uniform within ±1/√inputs and B is zero, so training starts from the model as it came. */
  private static List<NDArray> adapter(NDArray weight, int rank, Random random, NDManager memory) {
    long outputs = weight.getShape().get(0);
    long inputs = weight.getShape().get(1);
    float[] values = new float[Math.toIntExact(rank * inputs)];
    for (int index = 0; index < values.length; index++) {
      values[index] = (float) ((2 * random.nextFloat() - 1) / Math.sqrt((double) inputs));
    }
    String projection = weight.getName().replaceFirst("weight$", "");
    return List.of(
        own(memory.create(values, new Shape(rank, inputs)), projection + "lora_a", memory),
        own(memory.zeros(new Shape(outputs, rank)), projection + "lora_b", memory));
  }

  /** A zero for each trained value, named so that the script gets them as one dictionary. */
  NDList zeros(String dictionary, NDManager memory) {
    return new NDList(
        trained.stream()
            .map(
                tensor ->
                    own(
                        memory.zeros(tensor.getShape()),
                        dictionary + "." + TrainableModel.name(tensor),
                        memory))
            .toList());
  }

  NDManager scope() {
    return decoder.scope();
  }

  /** Brings the decoder up to date with the adapters, if there are any. */
  void merge() {
    if (adapted) {
      try (NDManager scope = decoder.scope()) {
        NDList merged = new NDList();
        for (NDArray weight : decoder.weights()) {
          // A view, because a tensor's name decides which dictionary it arrives in.
          merged.add(
              own(
                  weight.reshape(weight.getShape()),
                  "merged." + TrainableModel.name(weight),
                  scope));
        }
        Torch.call(scope, "merge", policy, merged, scope.create(scale));
      }
    }
  }

  private static NDArray own(NDArray tensor, String name, NDManager memory) {
    tensor.attach(memory);
    tensor.setName(name);
    return tensor;
  }
}
