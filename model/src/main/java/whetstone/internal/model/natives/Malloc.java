package whetstone.internal.model.natives;

import com.sun.jna.Function;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Makes glibc give the memory of freed tensors back to the system. It normally keeps blocks under
 * 32 MiB for reuse, which is faster. With another C library, this does nothing.
 */
public final class Malloc {
  private static final int M_MMAP_THRESHOLD = -3;
  private static final int USUAL_THRESHOLD = 32 << 20;
  private static final int EAGER_THRESHOLD = 256 << 10;

  private static final Optional<Function> TRIM = function("malloc_trim");
  private static final Optional<Function> SET_OPTION = function("mallopt");

  private Malloc() {}

  private static Optional<Function> function(String name) {
    try {
      return Optional.of(NativeLibrary.getInstance(Platform.C_LIBRARY_NAME).getFunction(name));
    } catch (UnsatisfiedLinkError notGlibc) {
      return Optional.empty();
    }
  }

  /** Gives back what is free now. */
  public static void trim() {
    TRIM.ifPresent(trim -> trim.invokeInt(new Object[] {0L}));
  }

  /**
   * Runs {@code work} with each tensor given back as it is freed. Otherwise glibc fails to reuse
   * many of them, and a pass over 32,000 tokens holds gigabytes that it no longer needs.
   */
  public static <T> T withEagerRelease(Supplier<T> work) {
    trim();
    mapFrom(EAGER_THRESHOLD);
    try {
      return work.get();
    } finally {
      mapFrom(USUAL_THRESHOLD);
    }
  }

  private static void mapFrom(int bytes) {
    SET_OPTION.ifPresent(set -> set.invokeInt(new Object[] {M_MMAP_THRESHOLD, bytes}));
  }
}
