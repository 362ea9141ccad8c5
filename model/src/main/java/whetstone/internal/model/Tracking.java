package whetstone.internal.model;

/** Keeps DJL from calling a cloud metadata address, and from downloading anything, at start-up. */
public final class Tracking {
  private Tracking() {}

  /** Must run before any DJL class loads, so each class that is a way into DJL calls it first. */
  public static void optOut() {
    System.setProperty("OPT_OUT_TRACKING", "true");
    System.setProperty("ai.djl.offline", "true");
  }
}
