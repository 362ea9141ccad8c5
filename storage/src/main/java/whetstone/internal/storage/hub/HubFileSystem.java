package whetstone.internal.storage.hub;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Progressable;
import whetstone.internal.core.InputException;

/** The read-only Hadoop file system behind {@code hf://} addresses. */
public final class HubFileSystem extends FileSystem {
  private URI root = URI.create("hf://datasets/");

  @Override
  public void initialize(URI name, Configuration settings) throws IOException {
    super.initialize(name, settings);
    setConf(settings);
    root = name.resolve("/");
  }

  @Override
  public URI getUri() {
    return root;
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    return status(path, entry(path));
  }

  @Override
  public FileStatus[] listStatus(Path path) throws IOException {
    HubEntry entry = entry(path);
    if (!entry.folder()) {
      return new FileStatus[] {status(path, entry)};
    }
    return HubDatasets.shared.list(address(path)).values().stream()
        .map(child -> status(path.suffix("/" + child.name()), child))
        .toArray(FileStatus[]::new);
  }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    HubEntry entry = entry(path);
    if (entry.folder()) {
      throw new FileNotFoundException(path + " is a folder");
    }
    return HubDatasets.shared.fetch(address(path), entry).open();
  }

  private FileStatus status(Path path, HubEntry entry) {
    return new FileStatus(entry.size(), entry.folder(), 1, 0, 0, makeQualified(path));
  }

  private HubEntry entry(Path path) throws FileNotFoundException {
    return HubDatasets.shared
        .find(address(path))
        .orElseThrow(() -> new FileNotFoundException(path + " does not exist"));
  }

  private HubAddress address(Path path) throws FileNotFoundException {
    return HubAddress.parse(makeQualified(path).toString())
        .orElseThrow(() -> new FileNotFoundException(path + " is in no dataset"));
  }

  @Override
  public Path getWorkingDirectory() {
    return new Path(root);
  }

  @Override
  public void setWorkingDirectory(Path path) {}

  @Override
  public FSDataOutputStream create(
      Path path,
      FsPermission permission,
      boolean overwrite,
      int bufferSize,
      short replication,
      long blockSize,
      Progressable progress) {
    throw readOnly();
  }

  @Override
  public FSDataOutputStream append(Path path, int bufferSize, Progressable progress) {
    throw readOnly();
  }

  @Override
  public boolean rename(Path from, Path to) {
    throw readOnly();
  }

  @Override
  public boolean delete(Path path, boolean recursive) {
    throw readOnly();
  }

  @Override
  public boolean mkdirs(Path path, FsPermission permission) {
    throw readOnly();
  }

  private static InputException readOnly() {
    return new InputException("Whetstone only reads hf://. Name another folder with --out.");
  }
}
