package whetstone.internal.core;

/** The user's input is wrong. The message says what, where and what to do; the exit status is 2. */
public final class InputException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public InputException(String message) {
    super(message);
  }

  public InputException(String message, Throwable cause) {
    super(message, cause);
  }
}
