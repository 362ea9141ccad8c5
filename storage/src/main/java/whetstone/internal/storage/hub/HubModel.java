package whetstone.internal.storage.hub;

import static java.util.Objects.requireNonNullElse;

import com.google.common.primitives.Longs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import okhttp3.Response;
import org.apache.commons.io.function.IOSupplier;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.InputException;
import whetstone.internal.storage.http.Http;

/**
 * One revision of a model on the hub, whose files are fetched by name into the cache. The cache
 * also records which files the model lacks, so a model that is cached whole needs no network.
 */
public final class HubModel {
  private static final int LARGEST_PEEK_BYTES = 1 << 24;

  private final HubRepository repository;
  private final HubSettings settings;
  private final HubCache cache;
  private final HubClient client;
  private boolean optionalRequestFailed;

  /**
   * The hub's answer about a file.
   *
   * @param file null after a 404
   * @param missing whether the hub said that the revision exists and lacks the file, which a bare
   *     404 from a proxy or a mirror does not prove
   */
  private record FileLookup(@Nullable HubEntry file, boolean missing) {}

  public HubModel(String name, HubSettings settings) {
    this.repository = HubRepository.parseModel(name).orElseThrow();
    this.settings = settings;
    this.cache = new HubCache(settings.cache(), repository);
    this.client = new HubClient(settings, repository);
  }

  /** Whether the text has the form {@code OWNER/NAME} or {@code OWNER/NAME@REVISION}. */
  public static boolean isName(String text) {
    return HubRepository.parseModel(text).isPresent();
  }

  /** A small file, from the cache or from one short request if that succeeds. Writes nothing. */
  public Optional<byte[]> peek(String path) throws IOException {
    Optional<String> commit = cache.commit(repository.revision());
    Optional<Path> cached = commit.map(id -> folder(id).resolve(path)).filter(Files::exists);
    if (cached.isPresent()) {
      return Optional.of(Files.readAllBytes(cached.get()));
    }
    String revision = commit.orElse(repository.revision());
    return optionally(
        () -> {
          try (Response response = client.send(client.fileRequest(revision, path), shortMillis())) {
            if (!response.isSuccessful()) {
              throw client.refusal(path, response);
            }
            return response.body().byteStream().readNBytes(LARGEST_PEEK_BYTES);
          }
        });
  }

  /** The revision's commit. If it is not cached, a lookup of {@code requiredPath} tells it. */
  public String commit(String requiredPath) throws IOException {
    Optional<String> cached = cache.commit(repository.revision());
    if (cached.isPresent()) {
      return cached.get();
    }
    if (settings.offline()) {
      throw notCached(repository.toString());
    }
    FileLookup lookup = lookUp(repository.toString(), repository.revision(), requiredPath);
    HubEntry file = lookup.file();
    if (file == null) {
      throw lookup.missing() ? hasNo(requiredPath) : client.refusal(requiredPath, 404, "");
    }
    cache.saveCommit(repository.revision(), file.commit());
    return file.commit();
  }

  /** The local folder of a commit's files. */
  public Path folder(String commit) {
    return cache.snapshot(commit);
  }

  /** Returns whether the commit has the file, which is then in its {@link #folder}. */
  public boolean fetch(String commit, String path, DownloadListener listener) throws IOException {
    if (Files.exists(folder(commit).resolve(path))) {
      return true;
    }
    Path missing = cache.missingMarker(commit, path);
    Path unserved = cache.unservedMarker(commit, path);
    if (settings.offline()
        || Files.exists(missing)
        || (Files.exists(unserved) && !isAnsweredNow(commit, path))) {
      return false;
    }
    String title = repository + "/" + path;
    FileLookup lookup = lookUp(title, commit, path);
    HubEntry file = lookup.file();
    if (file == null) {
      cache.mark(lookup.missing() ? missing : unserved);
      return false;
    }
    Files.deleteIfExists(unserved);
    new HubDownload(client, title, file, listener).into(cache);
    cache.link(file);
    return true;
  }

  /** Fetches a file that the model may lack, with a note if being offline leaves that unknown. */
  public void fetchOptional(String commit, String path, DownloadListener listener)
      throws IOException {
    if (!fetch(commit, path, listener)
        && !Files.exists(cache.missingMarker(commit, path))
        && !Files.exists(cache.unservedMarker(commit, path))) {
      settings
          .notes()
          .accept(
              "%s: %s is not in the cache and HF_HUB_OFFLINE is set, so the model is taken to have none."
                  .formatted(repository, path));
    }
  }

  /** Explains why {@link #fetch} found no such file. */
  public InputException explainAbsence(String commit, String path) {
    if (Files.exists(cache.missingMarker(commit, path))) {
      return hasNo(path);
    }
    if (settings.offline()) {
      return notCached(repository + "/" + path);
    }
    return new InputException(
        "%s does not serve %s of %s (HTTP 404). Check the name, and use a model with safetensors weights and a tokenizer.json."
            .formatted(settings.endpoint(), path, repository));
  }

  /** A 404 that gave no reason may have been a passing fault, but the model must open offline. */
  private boolean isAnsweredNow(String commit, String path) {
    return optionally(() -> head(commit, path, shortMillis()))
        .filter(lookup -> lookup.file() != null || lookup.missing())
        .isPresent();
  }

  /** Makes a request that the caller can do without. Once one has failed, no other is tried. */
  private <T> Optional<T> optionally(IOSupplier<T> request) {
    try {
      return settings.offline() || optionalRequestFailed
          ? Optional.empty()
          : Optional.of(Http.within(settings.optionalRequestLimit(), request));
    } catch (IOException | TimeoutException | InputException e) {
      optionalRequestFailed = true;
      return Optional.empty();
    }
  }

  private int shortMillis() {
    return Math.toIntExact(settings.optionalRequestLimit().toMillis());
  }

  private FileLookup lookUp(String title, String revision, String path) {
    return client.retry(title, () -> head(revision, path, client.lookupMillis()));
  }

  private FileLookup head(String revision, String path, int millis) throws IOException {
    try (Response response = client.send(client.fileRequest(revision, path).head(), millis)) {
      String code = response.header("X-Error-Code", "");
      if (response.code() == 404 && (code.isEmpty() || code.equals("EntryNotFound"))) {
        return new FileLookup(null, !code.isEmpty());
      }
      String hash = HubClient.linkedHash(response);
      long size = number(response, "X-Linked-Size");
      if (response.code() == 200) {
        boolean fromHub =
            client.isEndpoint(response.request().url()) || response.header("X-Repo-Commit") != null;
        if (hash.isEmpty() && fromHub) {
          hash = HubEntry.hashIn(response.header("ETag", ""));
        }
        // Some servers give every HEAD a length of zero.
        if (size < 0 && number(response, "Content-Length") > 0) {
          size = number(response, "Content-Length");
        }
      } else if (hash.isEmpty() || response.code() >= 400) {
        throw client.refusal(path, response);
      }
      return new FileLookup(
          new HubEntry(commitIn(response, revision), path, false, size, hash), false);
    }
  }

  /** The first commit that a chain of redirects names, which must be any that was asked for. */
  private String commitIn(Response last, String revision) {
    String commit = revision;
    for (Response hop = last; hop != null; hop = hop.priorResponse()) {
      String named = hop.header("X-Repo-Commit", "");
      commit = HubRepository.isCommit(named) ? named : commit;
    }
    if (!HubRepository.isCommit(commit)) {
      throw new InputException(
          "%s names no commit for %s, so it is not a hub. Check HF_ENDPOINT and any proxy."
              .formatted(settings.endpoint(), repository));
    }
    if (HubRepository.isCommit(revision) && !commit.equals(revision)) {
      throw new InputException(
          "%s answered with commit %s of %s, not %s. Check HF_ENDPOINT."
              .formatted(settings.endpoint(), commit, repository.name(), revision));
    }
    return commit;
  }

  private static long number(Response response, String header) {
    return requireNonNullElse(Longs.tryParse(response.header(header, "")), -1L);
  }

  private InputException hasNo(String path) {
    return new InputException(
        "%s has no %s. Use a model with safetensors weights and a tokenizer.json."
            .formatted(repository, path));
  }

  private InputException notCached(String wanted) {
    return new InputException(
        "%s is not in the cache %s, and HF_HUB_OFFLINE forbids a download. Unset it for one run."
            .formatted(wanted, settings.cache()));
  }
}
