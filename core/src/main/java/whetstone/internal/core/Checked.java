package whetstone.internal.core;

/** A record of {@link Key}s with rules that a range cannot state, such as one between two keys. */
public interface Checked {
  /** Refuses this record, which was just read from {@code settings}, if it breaks a rule. */
  void check(Settings settings);
}
