package whetstone.internal.model.torch;

import java.util.List;

/**
 * Observes every libtorch call of one thread, from its construction until it is closed. Tests count
 * calls and copies with it, and {@code bench/} records them to replay on a GPU.
 */
public class CallObserver implements AutoCloseable {
  /** A plain instance ignores everything, so it stands in when nobody is observing. */
  private static final ThreadLocal<CallObserver> CURRENT =
      ThreadLocal.withInitial(CallObserver::new);

  protected CallObserver() {
    CURRENT.set(this);
  }

  static CallObserver current() {
    return CURRENT.get();
  }

  /** A method has returned. If this throws, the call fails with its effects already made. */
  protected void called(Script script, String method, List<Object> arguments, ScriptValue result) {}

  /** A tensor was copied to the host, as an array of floats or doubles. */
  protected void read(ScriptValue tensor, Object numbers) {}

  protected void closed(ScriptValue value) {}

  @Override
  public void close() {
    CURRENT.remove();
  }
}
