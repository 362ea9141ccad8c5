package whetstone.internal.verify.code;

/** Signals a failure that is not the program's fault. Its reason says how to fix it. */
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
