package whetstone.internal.model.generate;

import static whetstone.internal.model.torch.NativeResources.closingOnFailure;

import java.util.function.Supplier;
import whetstone.internal.model.Hardware;
import whetstone.internal.model.files.Architecture;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.files.Tokenizer;
import whetstone.internal.model.torch.DecoderScript;
import whetstone.internal.model.torch.Placement;
import whetstone.internal.model.torch.Script;
import whetstone.internal.model.torch.ScriptValue;
import whetstone.internal.model.torch.Weights;

/**
 * A model prepared for generation: fixed weights, in the device's precision and layout. An adapter
 * stays apart from its base, since bfloat16 would round a small one away in their sum. It is not
 * thread-safe.
 */
public final class InferenceModel implements AutoCloseable {
  final Architecture architecture;
  final Placement placement;
  final Script script;
  final Tokenizer tokenizer;
  final ScriptValue weights;

  /** The budget for keys and values. */
  final long cacheBytes;

  /**
   * Takes over {@code weights}, a dictionary whose tensors a trainer may share.
   *
   * @param heldBytes what the tensors of the model, and of its trainer, take together
   */
  public InferenceModel(
      DecoderScript decoder, Tokenizer tokenizer, ScriptValue weights, long heldBytes) {
    this.architecture = decoder.architecture();
    this.placement = decoder.placement();
    this.script = decoder.script();
    this.tokenizer = tokenizer;
    this.weights = weights;
    Supplier<ScriptValue> pack = () -> script.infer("freeze", weights);
    closingOnFailure(() -> decoder.allocating("generation's copy of the weights", pack), weights)
        .close();
    cacheBytes =
        placement.cacheBytes(closingOnFailure(() -> placement.spareBytes(heldBytes), weights));
  }

  /** Loads a model that nothing else uses, so that each weight is in memory once. */
  public static InferenceModel load(ModelFiles files, Tokenizer tokenizer, Hardware hardware) {
    Placement placement = Placement.of(hardware, files.architecture());
    DecoderScript decoder = DecoderScript.compile(files, placement);
    ScriptValue adapted;
    try (Weights base = decoder.loadWeights(placement.type());
        ScriptValue adapter = decoder.loadAdapter()) {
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
