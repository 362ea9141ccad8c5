package whetstone.internal.model.files;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.io.MoreFiles;
import com.google.common.util.concurrent.Striped;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.UUID;
import java.util.concurrent.locks.Lock;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import whetstone.internal.model.ModelException;

/**
 * Brings one file into the cache. Its bytes gather in a partial file, which outlives a failure or a
 * kill and becomes a blob only once it has the right hash.
 */
final class HubDownload {
  private static final Pattern RANGE = Pattern.compile("bytes (\\d{1,18})-\\d+/(\\d{1,18}|\\*)");

  /** A file lock belongs to a whole process, so its threads take turns here first. */
  private static final Striped<Lock> THREADS = Striped.lock(64);

  /** Asks for the file from a given byte on. */
  interface Source {
    HttpURLConnection open(long from) throws IOException;
  }

  private final String title;
  private final HubFile file;
  private final Source source;
  private final HubRetries retries;
  private final ModelFiles.Downloads downloads;

  /** The length of the partial file. */
  private long bytes;

  HubDownload(
      String title,
      HubFile file,
      Source source,
      HubRetries retries,
      ModelFiles.Downloads downloads) {
    this.title = title;
    this.file = file;
    this.source = source;
    this.retries = retries;
    this.downloads = downloads;
  }

  void into(HubCache cache, Consumer<String> notes) throws IOException {
    Path blob = cache.blob(file);
    Files.createDirectories(blob.getParent());
    Files.createDirectories(cache.lock(file).getParent());
    Lock turn = THREADS.get(file.blob());
    turn.lock();
    try (FileChannel lock = FileChannel.open(cache.lock(file), CREATE, WRITE)) {
      boolean alone = acquire(lock, notes);
      // Another process, another revision or Python may have brought the blob.
      if (!Files.exists(blob) || !file.matches(MoreFiles.asByteSource(blob))) {
        if (alone) {
          fetch(cache.partial(file), blob);
        } else {
          Path own = blob.resolveSibling(UUID.randomUUID() + ".incomplete");
          try {
            fetch(own, blob);
          } finally {
            Files.deleteIfExists(own);
          }
        }
      }
      cache.link(file);
    } finally {
      turn.unlock();
    }
  }

  /** Returns false on a file system that has no locks. Closing the channel ends the lock. */
  private boolean acquire(FileChannel lock, Consumer<String> notes) throws IOException {
    try {
      if (lock.tryLock() != null) {
        return true;
      }
    } catch (IOException unsupported) {
      return false;
    }
    notes.accept(title + ": waiting for another process that is downloading it.");
    return lock.lock().isValid();
  }

  /** The second round starts afresh, in case the damage lay in what an earlier run left. */
  private void fetch(Path partial, Path blob) throws IOException {
    for (int round = 0; round < 2; round++) {
      try (FileChannel out = FileChannel.open(partial, CREATE, WRITE, APPEND)) {
        bytes = out.size();
        if (file.size() < 0 || bytes < file.size()) {
          retries.run(title, () -> bytes, () -> readRest(out));
        }
        out.force(false);
      }
      if (file.matches(MoreFiles.asByteSource(partial))) {
        Files.move(partial, blob, StandardCopyOption.ATOMIC_MOVE);
        return;
      }
      Files.delete(partial);
    }
    throw new ModelException(
        title
            + " arrived damaged twice: it differs from the hash that the hub gives. Check any proxy or mirror.");
  }

  private long readRest(FileChannel out) throws IOException {
    HttpURLConnection response = source.open(bytes);
    try {
      if (response.getResponseCode() == 416) {
        // The partial file is whole or too long, and its hash tells which.
        return bytes;
      }
      long start = 0;
      long total = response.getContentLengthLong();
      if (response.getResponseCode() == HttpURLConnection.HTTP_PARTIAL) {
        Matcher range = RANGE.matcher(HubRequests.header(response, "Content-Range"));
        if (!range.matches() || Long.parseLong(range.group(1)) > bytes) {
          throw new IOException("it sent another part than was asked for");
        }
        start = Long.parseLong(range.group(1));
        total = range.group(2).equals("*") ? -1 : Long.parseLong(range.group(2));
      }
      total = file.size() < 0 ? total : file.size();
      if (total >= 0 && bytes > total) {
        return bytes;
      }
      InputStream in = response.getInputStream();
      in.skipNBytes(bytes - start);
      copy(in, out, total);
      return bytes;
    } finally {
      response.disconnect();
    }
  }

  private void copy(InputStream in, FileChannel out, long total) throws IOException {
    byte[] buffer = new byte[1 << 16];
    while (total < 0 || bytes < total) {
      int count = in.read(buffer);
      if (count < 0) {
        if (total < 0) {
          return;
        }
        throw new IOException("it broke off after " + bytes + " of " + total + " bytes");
      }
      write(ByteBuffer.wrap(buffer, 0, count), out);
      bytes += count;
      downloads.received(file.path(), bytes, Math.max(total, 0));
    }
  }

  /** A full disk is no fault of the network, so it is not tried again. */
  private void write(ByteBuffer buffer, FileChannel out) {
    try {
      while (buffer.hasRemaining()) {
        out.write(buffer);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(
          "Cannot write %s to the hub's cache: %s".formatted(title, e.getMessage()), e);
    }
  }
}
