package whetstone.internal.model.natives;

/** Keeps DJL from calling a cloud metadata address, and from downloading anything, at start-up. */
public final class Tracking {
  private Tracking() {}

  /** Must run before any DJL class loads, so each class that is a way into DJL calls it first. */
  public static void optOut() {
    System.setProperty("OPT_OUT_TRACKING", "true");
    System.setProperty("ai.djl.offline", "true");
    // Even DJL's tokenizer looks for CUDA as it loads, and DJL never looks again.
    Libtorch.findCudaRuntime();
  }
}
