package whetstone.internal.model.torch;

import java.util.List;

/**
 * Sees all that one thread asks of libtorch, from its construction until it is closed. Tests count
 * calls and copies with it, and {@code bench/} records them to replay on a GPU.
 */
public class CallObserver implements AutoCloseable {
  private static final CallObserver NONE = new CallObserver(false);
  private static final ThreadLocal<CallObserver> CURRENT = ThreadLocal.withInitial(() -> NONE);

  protected CallObserver() {
    this(true);
  }

  private CallObserver(boolean observes) {
    if (observes) {
      CURRENT.set(this);
    }
  }

  static CallObserver current() {
    return CURRENT.get();
  }

  /** A method has returned. If this throws, the call fails with its effects already made. */
  protected void called(Script script, String method, List<Object> arguments, Value result) {}

  /** A tensor was copied to the host, as an array of floats or doubles. */
  protected void read(Value tensor, Object numbers) {}

  protected void closed(Value value) {}

  @Override
  public void close() {
    CURRENT.remove();
  }
}
