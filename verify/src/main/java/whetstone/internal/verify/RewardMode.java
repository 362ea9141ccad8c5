package whetstone.internal.verify;

import whetstone.verify.Verdict;

/** The option {@code reward} of a verifier that makes several checks. */
public enum RewardMode {
  /** The reward is 1 if every check passes, and otherwise 0. */
  ALL,
  /** The reward is the share of the checks that pass. */
  FRACTION;

  public Verdict verdict(int passed, int checks, String extracted) {
    Verdict verdict = Verdict.of(passed == checks, extracted);
    return this == FRACTION ? verdict.withReward((double) passed / checks) : verdict;
  }
}
