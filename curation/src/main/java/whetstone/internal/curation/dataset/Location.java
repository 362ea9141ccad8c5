package whetstone.internal.curation.dataset;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.UnsupportedFileSystemException;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.parquet.hadoop.util.HadoopOutputFile;
import org.apache.parquet.io.InputFile;
import org.apache.parquet.io.OutputFile;
import whetstone.internal.curation.Hashes;
import whetstone.internal.curation.InputException;

/**
 * A file or folder on any Hadoop file system.
 *
 * @param address an absolute local path, or a URI
 */
public record Location(String address) implements Serializable {
  static final Configuration HADOOP = hadoop();

  /** Resolves a relative path now, since executors have working folders of their own. */
  public static Location of(String typed) {
    if (typed.matches("[a-zA-Z][\\w+.-]+:/.*")) {
      Path path = new Path(typed);
      return typed.startsWith("file:") ? of(path.toUri().getPath()) : new Location(path.toString());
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

  public boolean isLocal() {
    return address.startsWith("/");
  }

  public boolean exists() {
    return perform(FileSystem::exists);
  }

  public boolean isFolder() {
    return exists() && perform((system, path) -> system.getFileStatus(path).isDirectory());
  }

  /** The file's length in bytes. */
  public long size() {
    return perform((system, path) -> system.getFileStatus(path).getLen());
  }

  /** The names in this folder; none if it does not exist. */
  public List<String> children() {
    if (!isFolder()) {
      return List.of();
    }
    return Arrays.stream(this.<FileStatus[]>perform(FileSystem::listStatus))
        .map(status -> status.getPath().getName())
        .sorted()
        .toList();
  }

  /**
   * The files that this names, in order: itself, all within a folder at any depth, or all that a
   * glob matches. A folder that is not {@code entered} is listed as if it were a file. Names that
   * start with a dot or an underscore are hidden.
   */
  public List<Location> files(Predicate<Location> entered) {
    if (exists() && !isFolder()) {
      return List.of(this);
    }
    FileStatus[] found =
        exists()
            ? perform(FileSystem::listStatus)
            : perform(
                (system, path) -> requireNonNullElse(system.globStatus(path), new FileStatus[0]));
    List<Location> files = new ArrayList<>();
    Arrays.sort(found, Comparator.comparing(status -> status.getPath().toString()));
    for (FileStatus status : found) {
      Location match = of(status.getPath().toString());
      if (!match.name().matches("[._].*")) {
        files.addAll(
            status.isDirectory() && entered.test(match) ? match.files(entered) : List.of(match));
      }
    }
    return files;
  }

  public FSDataInputStream open() throws IOException {
    return path().getFileSystem(HADOOP).open(path());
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

  /** Writes the file, and any folders above it. */
  public void write(byte[] bytes) {
    perform(
        (system, path) -> {
          try (OutputStream out = system.create(path, true)) {
            out.write(bytes);
          }
          return true;
        });
  }

  /** Writes the file so that it appears whole or not at all. */
  public void publish(String text) {
    Location partial = new Location(address + ".partial");
    partial.write(text);
    delete();
    if (!perform((system, path) -> system.rename(partial.path(), path))) {
      throw new UncheckedIOException(new IOException("Cannot rename " + partial));
    }
  }

  /**
   * Has {@code writer} write under a hidden name of its own, and then renames that. Any others who
   * publish the file at the same time must be writing the same.
   */
  void publishOnce(Consumer<Location> writer) {
    Location partial = parent().resolve("." + UUID.randomUUID() + ".partial");
    writer.accept(partial);
    if (!perform((system, path) -> system.rename(partial.path(), path))) {
      partial.delete();
      if (!exists()) {
        throw new UncheckedIOException(new IOException("Cannot rename " + partial));
      }
    }
  }

  /** Deletes the file, or the folder with all that it holds, if it exists. */
  public void delete() {
    perform((system, path) -> system.delete(path, true));
  }

  /** Copies the file, or all that the folder holds, to {@code target}, on any file system. */
  public void copyTo(Location target) {
    if (isFolder()) {
      children().forEach(name -> resolve(name).copyTo(target.resolve(name)));
      return;
    }
    target.perform(
        (system, path) -> {
          try (InputStream in = open();
              OutputStream out = system.create(path, true)) {
            return in.transferTo(out);
          }
        });
  }

  /** A hash of the file's bytes. */
  public String checksum() {
    return perform(
        (system, path) -> {
          try (InputStream in = system.open(path)) {
            return Hashes.content(in);
          }
        });
  }

  InputFile parquetInput() throws IOException {
    return HadoopInputFile.fromPath(path(), HADOOP);
  }

  OutputFile parquetOutput() throws IOException {
    return HadoopOutputFile.fromPath(path(), HADOOP);
  }

  /** Relative to the working folder where it lies within it, as users typed it. */
  @Override
  public String toString() {
    String here = java.nio.file.Path.of("").toAbsolutePath() + "/";
    return address.startsWith(here) ? address.substring(here.length()) : address;
  }

  private Path path() {
    return isLocal() ? new Path("file", null, address) : new Path(address);
  }

  private interface Operation<T> {
    T on(FileSystem system, Path path) throws IOException;
  }

  private <T> T perform(Operation<T> operation) {
    try {
      return operation.on(path().getFileSystem(HADOOP), path());
    } catch (UnsupportedFileSystemException e) {
      throw new InputException(
          "%s is on a file system that Hadoop has no driver for here.".formatted(this), e);
    } catch (IOException e) {
      throw new UncheckedIOException(this + ": " + e.getMessage(), e);
    }
  }

  private static Configuration hadoop() {
    Configuration configuration = new Configuration();
    configuration.setClassLoader(Location.class.getClassLoader());
    configuration.set("fs.file.impl", PlainFiles.class.getName());
    configuration.setBoolean("fs.file.impl.disable.cache", true);
    configuration.setInt("io.file.buffer.size", 1 << 16);
    return configuration;
  }

  /** Local files, without Hadoop's {@code .crc} files and its {@code chmod} process for each. */
  public static final class PlainFiles extends RawLocalFileSystem {
    @Override
    public void setPermission(Path path, FsPermission permission) {}
  }
}
