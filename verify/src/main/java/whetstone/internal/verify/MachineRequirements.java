package whetstone.internal.verify;

/** Lets a command check, before it starts work, that this machine can run a verifier. */
public interface MachineRequirements {
  /** Throws an {@code InputException} that says what is missing and how to install it. */
  void check();
}
