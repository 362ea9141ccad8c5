package whetstone.internal.storage.fs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.hadoop.fs.EtagSource;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.io.OutputFile;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Settings;

/**
 * A file or folder on any Hadoop file system. A file that is written through it appears whole or
 * not at all, and what fails is explained by {@link StorageException#of}.
 *
 * @param address an absolute local path, or a URI
 */
public record Location(String address) implements Serializable {
  /**
   * Checksums by address and entity tag, since many tasks check one shard, each for a slice of it.
   */
  private static final Cache<List<String>, String> CHECKSUMS =
      CacheBuilder.newBuilder().maximumSize(10_000).build();

  public static Location of(Settings settings, String key) {
    return of(settings.text(key));
  }

  /** Resolves a relative path now, since executors have working folders of their own. */
  public static Location of(String typed) {
    if (typed.matches("(?i)s3[an]?://[^/:]*:.*@.*")) {
      throw new InputException(
          "An s3a:// address must not hold a key, since addresses are stored and printed. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY instead.");
    }
    if (typed.matches("(?i)s3a:/(/?|//.*|[^/].*)")) {
      throw new InputException(typed + " names no bucket. Write it as s3a://BUCKET/PATH.");
    }
    if (typed.matches("[a-zA-Z][\\w+.-]+:/.*")) {
      Path path = new Path(typed);
      return typed.startsWith("file:")
          ? of(path.toUri().getPath())
          : new Location(path.toString().replaceFirst("(://.+)/$", "$1"));
    }
    return new Location(java.nio.file.Path.of(typed).toAbsolutePath().normalize().toString());
  }

  public Location resolve(String child) {
    return new Location(address + "/" + child);
  }

  public String name() {
    return address.substring(address.lastIndexOf('/') + 1);
  }

  public Location parent() {
    return new Location(address.substring(0, address.lastIndexOf('/')));
  }

  /** Whether {@code other} is this, or lies within it. */
  public boolean contains(Location other) {
    return equals(other) || other.address.startsWith(address + "/");
  }

  public boolean isLocal() {
    return address.startsWith("/");
  }

  public boolean exists() {
    return status().isPresent();
  }

  public boolean isFolder() {
    return status().filter(FileStatus::isDirectory).isPresent();
  }

  /** The file's length in bytes. */
  public long size() {
    return perform((system, path) -> system.getFileStatus(path).getLen());
  }

  /** The names in this folder; none if it does not exist. */
  public List<String> children() {
    return listing().stream().map(status -> status.getPath().getName()).sorted().toList();
  }

  public List<FileStatus> listing() {
    return perform(
        (system, path) -> {
          try {
            // A file is listed as itself.
            return Arrays.stream(system.listStatus(path))
                .filter(child -> child.getPath().depth() > path.depth())
                .toList();
          } catch (FileNotFoundException absent) {
            return List.of();
          }
        });
  }

  /**
   * The files that this names, in order: itself, all within a folder at any depth, or all that a
   * glob matches. A folder that is not accepted by {@code descendInto} is listed as if it were a
   * file. Names that start with a dot or an underscore are hidden.
   */
  public List<Location> files(Predicate<Location> descendInto) {
    Optional<FileStatus> own = status();
    if (own.isPresent() && !own.get().isDirectory()) {
      return List.of(this);
    }
    FileStatus[] found =
        own.isPresent()
            ? perform(FileSystem::listStatus)
            : perform(
                (system, path) -> requireNonNullElse(system.globStatus(path), new FileStatus[0]));
    List<Location> files = new ArrayList<>();
    Arrays.sort(found, Comparator.comparing(status -> status.getPath().toString()));
    for (FileStatus status : found) {
      Location match = of(status.getPath().toString());
      if (!match.name().matches("[._].*")) {
        files.addAll(
            status.isDirectory() && descendInto.test(match)
                ? match.files(descendInto)
                : List.of(match));
      }
    }
    return files;
  }

  public FSDataInputStream open() throws IOException {
    return FileSystems.of(this).open(path());
  }

  public String read() {
    return new String(bytes(), UTF_8);
  }

  public byte[] bytes() {
    return perform(
        (system, path) -> {
          try (InputStream in = system.open(path)) {
            return in.readAllBytes();
          }
        });
  }

  public void write(String text) {
    write(text.getBytes(UTF_8));
  }

  public void write(byte[] bytes) {
    publish(out -> out.write(bytes));
  }

  /** Writes all of a file to {@code out}, and may close that. */
  public interface Content<T> {
    void writeTo(T out) throws IOException;
  }

  /** Writes the file, and any folders above it. If {@code content} throws, the old file stays. */
  public void publish(Content<OutputStream> content) {
    try (AtomicFileWriter writer = new AtomicFileWriter(this)) {
      content.writeTo(writer.stream());
      writer.publish();
    } catch (IOException e) {
      throw StorageException.of(this, e);
    }
  }

  /** The same for a Parquet writer, which {@code content} builds and closes. */
  public void publishParquet(Content<OutputFile> content) {
    publish(out -> content.writeTo(ParquetFiles.output(out)));
  }

  /** Deletes the file, or the folder with all that it holds, if it exists. */
  public void delete() {
    FolderLock.confirm(this);
    perform((system, path) -> system.delete(path, true));
  }

  /** Copies the file, or all that the folder holds, to {@code target}, on any file system. */
  public void copyTo(Location target) {
    if (isFolder()) {
      children().stream()
          .filter(name -> !isTransient(name))
          .forEach(name -> resolve(name).copyTo(target.resolve(name)));
      return;
    }
    perform(
        (system, path) -> {
          try (InputStream in = system.open(path);
              AtomicFileWriter writer = new AtomicFileWriter(target)) {
            in.transferTo(writer.stream());
            writer.publish();
            return true;
          }
        });
  }

  /**
   * Whether the name is that of a lock or an unfinished file, and so no part of what a folder
   * holds.
   */
  static boolean isTransient(String name) {
    return name.equals(OsLock.FILE)
        || name.equals(FolderLease.FILE)
        || AtomicFileWriter.isName(name);
  }

  /** A hash of the file's bytes. */
  public String checksum() {
    return perform(
        (system, path) -> {
          FileStatus status = system.getFileStatus(path);
          String tag = status instanceof EtagSource tagged ? tagged.getEtag() : null;
          String known = tag == null ? null : CHECKSUMS.getIfPresent(List.of(address, tag));
          if (known != null) {
            return known;
          }
          try (InputStream in = FileSystems.open(system, status)) {
            String checksum = Hashes.content(in);
            if (tag != null) {
              CHECKSUMS.put(List.of(address, tag), checksum);
            }
            return checksum;
          }
        });
  }

  /** Relative to the working folder where it lies within it, as users typed it. */
  @Override
  public String toString() {
    String here = java.nio.file.Path.of("").toAbsolutePath() + "/";
    return address.startsWith(here) ? address.substring(here.length()) : address;
  }

  public Optional<FileStatus> status() {
    return perform(
        (system, path) -> {
          try {
            return Optional.of(system.getFileStatus(path));
          } catch (FileNotFoundException absent) {
            return Optional.empty();
          }
        });
  }

  Path path() {
    // Without the slash, Hadoop takes a bare bucket for the user's home folder in it.
    return isLocal() ? new Path("file", null, address) : new Path(address + "/");
  }

  interface Operation<T> {
    T on(FileSystem system, Path path) throws IOException;
  }

  <T> T perform(Operation<T> operation) {
    try {
      return operation.on(FileSystems.of(this), path());
    } catch (IOException e) {
      throw StorageException.of(this, e);
    }
  }
}
