package whetstone.internal.model.torch;

import ai.djl.pytorch.engine.PtNDManager;
import ai.djl.pytorch.jni.IValue;

/**
 * The result of a {@link Script}'s method: a tensor, or a list or dictionary of them. It stays on
 * its device until it is read, and holds its memory until it is closed.
 */
public final class ScriptValue implements AutoCloseable {
  private final IValue handle;

  ScriptValue(IValue handle) {
    this.handle = handle;
  }

  IValue handle() {
    return handle;
  }

  /** Copies a float32 tensor to the host, which waits for the device to finish its work. */
  public float[] floats() {
    try (PtNDManager host = Torch.scope(-1)) {
      float[] numbers = handle.toTensor(host).toFloatArray();
      CallObserver.current().read(this, numbers);
      return numbers;
    }
  }

  /** The same for a float64 tensor. */
  public double[] doubles() {
    try (PtNDManager host = Torch.scope(-1)) {
      double[] numbers = handle.toTensor(host).toDoubleArray();
      CallObserver.current().read(this, numbers);
      return numbers;
    }
  }

  @Override
  public void close() {
    handle.close();
    CallObserver.current().closed(this);
  }
}
