package whetstone.internal.model.torch;

import java.util.function.Supplier;

/** Frees native memory that would leak when a constructor fails part of the way through. */
public final class NativeResources {
  private NativeResources() {}

  /** Returns what {@code work} does. If it throws, {@code madeSoFar} are closed first. */
  public static <T> T closingOnFailure(Supplier<T> work, AutoCloseable... madeSoFar) {
    try {
      return work.get();
    } catch (RuntimeException | Error e) {
      for (AutoCloseable resource : madeSoFar) {
        try {
          resource.close();
        } catch (Exception also) {
          e.addSuppressed(also);
        }
      }
      throw e;
    }
  }
}
