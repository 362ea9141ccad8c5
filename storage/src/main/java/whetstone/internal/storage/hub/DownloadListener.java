package whetstone.internal.storage.hub;

/** Is told how far a download has come. */
public interface DownloadListener {
  /** {@code total} is 0 when the server does not say. */
  void received(String file, long bytes, long total);
}
