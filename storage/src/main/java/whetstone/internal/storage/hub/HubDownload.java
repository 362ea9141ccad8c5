package whetstone.internal.storage.hub;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.util.concurrent.Striped;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.UUID;
import java.util.concurrent.locks.Lock;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import okhttp3.Request;
import okhttp3.Response;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.storage.fs.StorageException;

/**
 * Downloads one file into the cache. The bytes go to a partial file, which a later process can
 * resume, and which becomes a blob only once it has the right hash.
 */
final class HubDownload {
  private static final Pattern RANGE = Pattern.compile("bytes (\\d{1,18})-\\d+/(\\d{1,18}|\\*)");

  /** A file lock belongs to a whole process, so its threads take turns here first. */
  private static final Striped<Lock> THREAD_LOCKS = Striped.lock(64);

  private final HubClient client;
  private final String title;
  private final HubEntry file;
  private final DownloadListener listener;

  /** The length of the partial file. */
  private long bytes;

  /** {@code title} names the file in messages. */
  HubDownload(HubClient client, String title, HubEntry file, DownloadListener listener) {
    this.client = client;
    this.title = title;
    this.file = file;
    this.listener = listener;
  }

  void into(HubCache cache) throws IOException {
    Path blob = cache.blob(file);
    Files.createDirectories(blob.getParent());
    Files.createDirectories(cache.lock(file).getParent());
    Lock threadLock = THREAD_LOCKS.get(file.blobName());
    threadLock.lock();
    try (FileChannel lock = FileChannel.open(cache.lock(file), CREATE, WRITE)) {
      // Without a lock, no other process may use the same partial file.
      boolean locked = acquire(lock);
      Path partial =
          locked ? cache.partial(file) : blob.resolveSibling(UUID.randomUUID() + ".incomplete");
      try {
        // Another process, another revision or Python may have brought the blob.
        if (!Files.exists(blob) || !file.matches(blob)) {
          download(partial, blob);
        }
      } finally {
        if (!locked || partial.toFile().length() == 0) {
          Files.deleteIfExists(partial);
        }
      }
    } finally {
      threadLock.unlock();
    }
  }

  /** Returns false on a file system that has no locks. Closing the channel ends the lock. */
  private boolean acquire(FileChannel lock) throws IOException {
    try {
      if (lock.tryLock() != null) {
        return true;
      }
    } catch (IOException unsupported) {
      return false;
    }
    client.settings.notes().accept(title + ": waiting for another process that is downloading it.");
    return lock.lock().isValid();
  }

  /** The second round starts afresh, in case the damage lay in what an earlier run left. */
  private void download(Path partial, Path blob) throws IOException {
    for (int round = 0; round < 2; round++) {
      try (FileChannel out = FileChannel.open(partial, CREATE, WRITE, APPEND)) {
        bytes = out.size();
        boolean finished = file.size() >= 0 && bytes >= file.size();
        while (!finished) {
          finished = client.retry(title, () -> resume(out));
        }
        out.force(false);
      }
      if (file.matches(partial)) {
        Files.move(partial, blob, StandardCopyOption.ATOMIC_MOVE);
        return;
      }
      Files.delete(partial);
    }
    String message =
        title
            + " arrived damaged twice: it differs from the hash that the hub gives. Check any proxy or mirror.";
    throw new StorageException(message, new IOException(message));
  }

  /**
   * Asks for the rest of the file, and returns whether all of it came. A break counts as a failure
   * only if no new byte came before it, so that a large file outlasts many breaks.
   */
  private boolean resume(FileChannel out) throws IOException {
    long before = bytes;
    Request.Builder request = client.fileRequest(file.commit(), file.path());
    if (before > 0) {
      request.header("Range", "bytes=" + before + "-");
    }
    try (Response response = client.send(request, client.downloadMillis())) {
      if (response.code() == 200 || response.code() == 206) {
        append(response, out);
      } else if (response.code() != 416 || before == 0) {
        // After a 416 the partial file is whole or too long, and its hash tells which.
        throw client.refusal(title, response);
      }
      return true;
    } catch (IOException e) {
      if (bytes == before) {
        throw e;
      }
      client.settings.notes().accept("%s: %s. Resuming.".formatted(title, e.getMessage()));
      return false;
    }
  }

  /** A server is free to ignore the range, and to start at an earlier byte. */
  private void append(Response response, FileChannel out) throws IOException {
    long start = 0;
    long total = response.body().contentLength();
    if (response.code() == 206) {
      Matcher range = RANGE.matcher(response.header("Content-Range", ""));
      if (!range.matches() || Long.parseLong(range.group(1)) > bytes) {
        throw new IOException("it sent another part than was asked for");
      }
      start = Long.parseLong(range.group(1));
      total = range.group(2).equals("*") ? -1 : Long.parseLong(range.group(2));
    }
    total = file.size() < 0 ? total : file.size();
    if (total >= 0 && bytes > total) {
      return;
    }
    try {
      InputStream in = response.body().byteStream();
      in.skipNBytes(bytes - start);
      byte[] buffer = new byte[1 << 16];
      for (int count; (total < 0 || bytes < total) && (count = in.read(buffer)) >= 0; ) {
        write(ByteBuffer.wrap(buffer, 0, count), out);
        listener.received(file.path(), bytes, Math.max(total, 0));
      }
      if (bytes < total) {
        throw new IOException("the response ended");
      }
    } catch (IOException e) {
      throw new IOException(
          "it broke off after %d of %s bytes: %s"
              .formatted(bytes, total < 0 ? "its" : total, HubClient.reason(e)),
          e);
    }
  }

  /** A full disk is no fault of the network, so it is thrown unchecked and not tried again. */
  private void write(ByteBuffer buffer, FileChannel out) {
    try {
      while (buffer.hasRemaining()) {
        bytes += out.write(buffer);
      }
    } catch (IOException e) {
      throw StorageException.of(Location.of(client.settings.cache().toString()), e);
    }
  }
}
