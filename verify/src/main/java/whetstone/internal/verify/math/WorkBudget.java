package whetstone.internal.verify.math;

/** The work left to one verdict, in steps that each take about as long as adding two fractions. */
final class WorkBudget {
  private static final int STEPS = 15_000;

  private long left = STEPS;

  /**
   * Unlike {@link NoValueException}, which may only rule out one reading, this ends the comparison.
   */
  static final class Spent extends RuntimeException {
    private static final long serialVersionUID = 1;

    Spent() {
      super(null, null, false, false);
    }
  }

  /** Call it before the work is done. */
  void spend(long steps) {
    left -= steps;
    if (left < 0) {
      throw new Spent();
    }
  }
}
