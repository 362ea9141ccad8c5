package whetstone.internal.model.natives;

/** Loads a CUDA libtorch for DJL where no GPU can be used, and so the driver may be missing. */
public final class DriverlessLoader {
  private DriverlessLoader() {}

  /** DJL calls this by its name, for each library that it would otherwise load itself. */
  public static void load(String path) {
    // Only this library links to the driver, and it serves only to compile kernels for a GPU.
    if (!path.endsWith(System.mapLibraryName("caffe2_nvrtc"))) {
      System.load(path);
    }
  }
}
