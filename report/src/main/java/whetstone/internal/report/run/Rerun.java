package whetstone.internal.report.run;

import java.util.Locale;

/**
 * What a run does with a step, given what its folder holds.
 *
 * @param reason the change that causes it, or a remark on a kept step; empty if there is none
 */
public record Rerun(Action action, String reason) {
  public static final Rerun NEW = new Rerun(Action.NEW, "");

  /** {@code UNKNOWN} is for a step that a dry run could not compare. */
  public enum Action {
    NEW,
    KEPT,
    RESUMED,
    REDONE,
    UNKNOWN;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Ends a step of a dry run at the point where a real run would begin to work. */
  public static final class Pending extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final transient Rerun rerun;

    public Pending(Rerun rerun) {
      this.rerun = rerun;
    }

    public Rerun rerun() {
      return rerun;
    }
  }

  public static Rerun redone(String reason) {
    return new Rerun(Action.REDONE, reason);
  }
}
