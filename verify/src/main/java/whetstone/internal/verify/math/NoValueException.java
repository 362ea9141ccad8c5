package whetstone.internal.verify.math;

/**
 * Signals that text cannot be parsed as mathematics, or that its value is undefined or too large.
 */
final class NoValueException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** It is an everyday outcome, so it carries no stack trace. */
  NoValueException() {
    super(null, null, false, false);
  }

  static void unless(boolean condition) {
    if (!condition) {
      throw new NoValueException();
    }
  }
}
