package whetstone.internal.model.generate;

import static java.util.Objects.requireNonNull;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import java.util.function.BiFunction;
import whetstone.internal.model.Hardware;
import whetstone.internal.model.files.Architecture;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.files.Tokenizer;
import whetstone.internal.model.torch.Devices;
import whetstone.internal.model.torch.Torch;
import whetstone.internal.model.train.TrainableModel;

/**
 * A model as generation wants it: weights that do not change, in the device's precision and layout.
 * For one thread at a time.
 */
public final class InferenceModel implements AutoCloseable {
  private static final String EMBEDDING = "model.embed_tokens.weight";

  final Architecture architecture;
  final Tokenizer tokenizer;
  final Hardware hardware;

  /** libtorch's number for the type of the weights. */
  final int scalarType;

  final NDList weights = new NDList();

  /** The arguments of a forward pass that follow the weights. */
  final NDList constants;

  private final NDManager memory;

  /** Takes each float32 weight from {@code source}, which may put it in the scope it is given. */
  public InferenceModel(
      Architecture architecture,
      Tokenizer tokenizer,
      Hardware hardware,
      BiFunction<String, NDManager, NDArray> source) {
    this.architecture = architecture;
    this.tokenizer = tokenizer;
    this.hardware = hardware;
    memory = Torch.scope(hardware);
    scalarType = Devices.usesBfloat16(hardware) ? Torch.BFLOAT16 : Torch.FLOAT32;
    constants = TrainableModel.constants(architecture, memory);
    boolean packs = hardware.gpu() < 0 && scalarType == Torch.FLOAT32;
    try {
      architecture
          .weights()
          .forEach(
              (name, shape) -> {
                try (NDManager scope = memory.newSubManager()) {
                  NDArray weight = source.apply(name, scope);
                  // An embedding is looked up, and multiplied only where it is the head as well.
                  add(name, weight, packs && shape.length == 2 && !name.equals(EMBEDDING));
                  if (packs && name.equals(EMBEDDING) && architecture.tiedHead()) {
                    add("lm_head.weight", weight, true);
                  }
                }
              });
    } catch (RuntimeException e) {
      memory.close();
      throw e;
    }
  }

  /** Reads one weight at a time, so that the model is never in memory twice. */
  static InferenceModel load(ModelFiles files, Tokenizer tokenizer, Hardware hardware) {
    return new InferenceModel(
        files.architecture(),
        tokenizer,
        hardware,
        (name, scope) -> Torch.load(scope, name, requireNonNull(files.weights().get(name))));
  }

  private void add(String name, NDArray weight, boolean packed) {
    try (NDArray type = memory.create(scalarType)) {
      NDArray frozen =
          packed ? Torch.call(memory, "pack", weight) : Torch.call(memory, "cast", weight, type);
      frozen.setName("w." + name);
      weights.add(frozen);
    }
  }

  @Override
  public void close() {
    memory.close();
  }
}
