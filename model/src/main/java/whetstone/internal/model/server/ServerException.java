package whetstone.internal.model.server;

import whetstone.internal.model.ModelException;

/** A server kept failing until the retries ran out, through no fault in the user's input. */
public final class ServerException extends ModelException {
  private static final long serialVersionUID = 1;

  private final String failure;

  ServerException(int attempts, String failure) {
    super(
        "Gave up on the server after %d attempt%s: %s. Check it, then run the same command again."
            .formatted(attempts, attempts == 1 ? "" : "s", failure));
    this.failure = failure;
  }

  /** Which endpoint failed last, and how. */
  String failure() {
    return failure;
  }
}
