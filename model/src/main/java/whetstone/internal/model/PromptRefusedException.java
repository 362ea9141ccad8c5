package whetstone.internal.model;

/** A server will not answer one prompt, though it may answer others. Asking again does not help. */
public final class PromptRefusedException extends ModelException {
  private static final long serialVersionUID = 1;

  public PromptRefusedException(String message) {
    super(message);
  }
}
