package whetstone.internal.model.generate;

import whetstone.internal.model.Hardware;
import whetstone.internal.model.files.Architecture;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.files.Tokenizer;
import whetstone.internal.model.torch.DecoderScript;
import whetstone.internal.model.torch.Placement;
import whetstone.internal.model.torch.Script;
import whetstone.internal.model.torch.Value;
import whetstone.internal.model.torch.Weights;

/**
 * A model as generation wants it: weights that do not change, in the device's precision and layout.
 * An adapter stays apart from its base, since bfloat16 would round a small one away in their sum.
 * For one thread at a time.
 */
public final class InferenceModel implements AutoCloseable {
  final Architecture architecture;
  final Placement placement;
  final Script script;
  final Tokenizer tokenizer;
  final Value weights;

  /** The budget for keys and values. */
  final long cacheBytes;

  /**
   * Takes over {@code weights}, a dictionary whose tensors a trainer may share.
   *
   * @param heldBytes what the tensors of the model, and of its trainer, take together
   */
  public InferenceModel(DecoderScript decoder, Tokenizer tokenizer, Value weights, long heldBytes) {
    this.architecture = decoder.architecture();
    this.placement = decoder.placement();
    this.script = decoder.script();
    this.tokenizer = tokenizer;
    this.weights = weights;
    try {
      decoder
          .allocating("generation's copy of the weights", () -> script.infer("freeze", weights))
          .close();
      cacheBytes = placement.cacheBytes(placement.spareBytes(heldBytes));
    } catch (RuntimeException | Error e) {
      weights.close();
      throw e;
    }
  }

  /** Loads a model that nothing else uses, so that each weight is in memory once. */
  public static InferenceModel load(ModelFiles files, Tokenizer tokenizer, Hardware hardware) {
    Placement placement = Placement.of(hardware, files.architecture());
    DecoderScript decoder = DecoderScript.compile(files, placement);
    Value adapted;
    try (Weights base = decoder.loadWeights(placement.type());
        Value adapter = decoder.loadAdapter()) {
      adapted = decoder.script().call("adapt", base, adapter);
    }
    return new InferenceModel(
        decoder, tokenizer, adapted, files.parameters() * placement.type().bytes());
  }

  @Override
  public void close() {
    weights.close();
  }
}
