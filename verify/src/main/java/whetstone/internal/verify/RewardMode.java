package whetstone.internal.verify;

/** The option {@code reward} of a verifier that makes several checks. */
public enum RewardMode {
  /** 1 if every check passes, and otherwise 0. */
  ALL,
  /** The share of the checks that pass. */
  FRACTION
}
