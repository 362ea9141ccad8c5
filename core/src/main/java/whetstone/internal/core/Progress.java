package whetstone.internal.core;

/** Hears how a long piece of work is going. */
public interface Progress extends AutoCloseable {
  /** Reports that {@code done} units are finished in all, with a few words on the latest. */
  void reached(long done, String detail);

  @Override
  default void close() {}
}
