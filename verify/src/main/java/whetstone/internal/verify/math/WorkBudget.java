package whetstone.internal.verify.math;

/**
 * Limits the work of one verdict, in steps that each take about as long as adding two fractions.
 */
final class WorkBudget {
  private static final int STEPS = 15_000;

  private long left = STEPS;

  /** Ends the whole comparison, whereas {@link NoValueException} only rules out one reading. */
  static final class ExhaustedException extends RuntimeException {
    private static final long serialVersionUID = 1;

    ExhaustedException() {
      super(null, null, false, false);
    }
  }

  /** Charges for work that is about to be done. */
  void spend(long steps) {
    left -= steps;
    if (left < 0) {
      throw new ExhaustedException();
    }
  }
}
