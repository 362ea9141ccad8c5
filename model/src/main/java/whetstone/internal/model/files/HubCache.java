package whetstone.internal.model.files;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Optional;
import java.util.UUID;

/**
 * One model's part of the cache that Python's {@code huggingface_hub} keeps. Each entry appears
 * whole or not at all, however many processes write it at once.
 *
 * <pre>
 * refs/REVISION            the commit of a branch or a tag
 * blobs/HASH               a file's bytes
 * snapshots/COMMIT/PATH    a link to a blob, or the file itself
 * .no_exist/COMMIT/PATH    the hub said that the commit lacks the file
 * .unserved/COMMIT/PATH    a 404 gave no reason; only Whetstone reads these
 * </pre>
 */
final class HubCache {
  private final Path root;
  private final Path locks;

  HubCache(Path cache, HubName name) {
    String folder = "models--" + name.repository().replace("/", "--");
    this.root = cache.resolve(folder);
    this.locks = cache.resolve(".locks").resolve(folder);
  }

  Optional<String> commit(String revision) throws IOException {
    if (HubName.isCommit(revision)) {
      return Optional.of(revision);
    }
    return Files.isRegularFile(reference(revision))
        ? Optional.of(Files.readString(reference(revision)).strip()).filter(HubName::isCommit)
        : Optional.empty();
  }

  void remember(String revision, String commit) throws IOException {
    publish(reference(revision), draft -> Files.writeString(draft, commit));
  }

  private Path reference(String revision) {
    return root.resolve("refs").resolve(revision);
  }

  Path snapshot(String commit) {
    return root.resolve("snapshots").resolve(commit);
  }

  Path missing(String commit, String path) {
    return root.resolve(".no_exist").resolve(commit).resolve(path);
  }

  Path unserved(String commit, String path) {
    return root.resolve(".unserved").resolve(commit).resolve(path);
  }

  void mark(Path marker) throws IOException {
    publish(marker, Files::createFile);
  }

  Path blob(HubFile file) {
    return root.resolve("blobs").resolve(file.blob());
  }

  /** Python's locks and Java's do not see each other, so the two never share a partial file. */
  Path partial(HubFile file) {
    return blob(file).resolveSibling(file.blob() + ".whetstone.incomplete");
  }

  Path lock(HubFile file) {
    return locks.resolve(file.blob() + ".whetstone.lock");
  }

  /** Puts a blob that is in the cache into its snapshot. */
  void link(HubFile file) throws IOException {
    Path entry = snapshot(file.commit()).resolve(file.path());
    publish(
        entry,
        draft -> {
          try {
            Files.createSymbolicLink(
                draft, requireNonNull(entry.getParent()).relativize(blob(file)));
          } catch (UnsupportedOperationException | FileSystemException noLinksHere) {
            Files.copy(blob(file), draft);
          }
        });
  }

  private interface Writer {
    void write(Path draft) throws IOException;
  }

  private void publish(Path file, Writer writer) throws IOException {
    Files.createDirectories(file.getParent());
    // Python would take a draft in refs or in a snapshot for an entry.
    Path draft = root.resolve(UUID.randomUUID() + ".incomplete");
    try {
      writer.write(draft);
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }
}
