package whetstone.internal.verify.code;

/** A failure that is not the program's. The reason says what to do about it. */
final class UndecidableException extends Exception {
  private static final long serialVersionUID = 1;

  final String status;
  final String reason;

  UndecidableException(String status, String reason) {
    super(reason);
    this.status = status;
    this.reason = reason;
  }
}
