package whetstone.internal.storage.hub;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Optional;
import java.util.UUID;
import org.apache.commons.io.function.IOConsumer;

/**
 * One model's or dataset's folder in the cache that Python's {@code huggingface_hub} keeps. Each
 * entry appears whole or not at all, however many processes write it at once.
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

  HubCache(Path cache, HubRepository repository) {
    String folder = repository.kind() + "s--" + repository.name().replace("/", "--");
    this.root = cache.resolve(folder);
    this.locks = cache.resolve(".locks").resolve(folder);
  }

  Optional<String> commit(String revision) throws IOException {
    if (HubRepository.isCommit(revision)) {
      return Optional.of(revision);
    }
    return Files.isRegularFile(reference(revision))
        ? Optional.of(Files.readString(reference(revision)).strip()).filter(HubRepository::isCommit)
        : Optional.empty();
  }

  void saveCommit(String revision, String commit) throws IOException {
    publish(reference(revision), temporary -> Files.writeString(temporary, commit));
  }

  private Path reference(String revision) {
    return root.resolve("refs").resolve(revision);
  }

  Path snapshot(String commit) {
    return root.resolve("snapshots").resolve(commit);
  }

  Path missingMarker(String commit, String path) {
    return root.resolve(".no_exist").resolve(commit).resolve(path);
  }

  Path unservedMarker(String commit, String path) {
    return root.resolve(".unserved").resolve(commit).resolve(path);
  }

  void mark(Path marker) throws IOException {
    publish(marker, Files::createFile);
  }

  Path blob(HubEntry file) {
    return root.resolve("blobs").resolve(file.blobName());
  }

  /** Python's locks and Java's do not see each other, so the two never share a partial file. */
  Path partial(HubEntry file) {
    return blob(file).resolveSibling(file.blobName() + ".whetstone.incomplete");
  }

  Path lock(HubEntry file) {
    return locks.resolve(file.blobName() + ".whetstone.lock");
  }

  /** Puts a blob that is in the cache into its snapshot. */
  void link(HubEntry file) throws IOException {
    Path entry = snapshot(file.commit()).resolve(file.path());
    publish(
        entry,
        temporary -> {
          try {
            Files.createSymbolicLink(
                temporary, requireNonNull(entry.getParent()).relativize(blob(file)));
          } catch (UnsupportedOperationException | FileSystemException noLinksHere) {
            Files.copy(blob(file), temporary);
          }
        });
  }

  private void publish(Path file, IOConsumer<Path> writer) throws IOException {
    Files.createDirectories(file.getParent());
    // Python would take a temporary file in refs or in a snapshot for an entry.
    Path temporary = root.resolve(UUID.randomUUID() + ".incomplete");
    try {
      writer.accept(temporary);
      Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(temporary);
    }
  }
}
