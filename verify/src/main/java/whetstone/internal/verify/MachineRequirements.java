package whetstone.internal.verify;

/** A verifier that needs something of the machine, so that a command can refuse before it works. */
public interface MachineRequirements {
  /** Throws an {@code InputException} that says what is missing and how to install it. */
  void check();
}
