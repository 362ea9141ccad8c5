package whetstone.internal.verify.math;

/** The text is not mathematics that we can read, or its value is undefined or out of range. */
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
