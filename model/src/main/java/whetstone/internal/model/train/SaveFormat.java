package whetstone.internal.model.train;

/** The format that a trained model is saved in. */
public enum SaveFormat {
  /** The whole model, with nothing of the training rounded away. */
  FLOAT32,
  BFLOAT16,
  /** The whole model, in the type that it came in. */
  AUTO,
  /** Only the LoRA adapter, in PEFT's layout. */
  ADAPTER
}
