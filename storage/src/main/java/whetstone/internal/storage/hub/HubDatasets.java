package whetstone.internal.storage.hub;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.hash.Funnels;
import com.google.common.hash.Hasher;
import com.google.common.io.ByteStreams;
import com.google.common.io.CountingOutputStream;
import com.google.common.net.PercentEscaper;
import com.google.common.util.concurrent.Striped;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.output.TeeOutputStream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Json;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.storage.fs.StorageException;

/** The hub's datasets. What it once learns of a revision holds for as long as it lives. */
final class HubDatasets {
  private static final long NOTED_BYTES = 10_000_000;
  private static final Pattern NEXT_PAGE = Pattern.compile("<([^>]*)>[^<]*rel=\"?next\\b");
  private static final PercentEscaper SEGMENT = new PercentEscaper("-._~", false);
  private static final PercentEscaper PATH = new PercentEscaper("-._~/", false);

  private static @Nullable HubDatasets shared;

  private final Requests requests;
  private final Path cache;
  private final Consumer<String> notes;
  private final Map<List<String>, String> commits = new ConcurrentHashMap<>();
  private final Map<URI, Map<String, HubEntry>> folders = new ConcurrentHashMap<>();
  private final Striped<Lock> downloads = Striped.lock(64);

  HubDatasets(Map<String, String> environment, Consumer<String> notes, Consumer<Duration> pause) {
    String home = Requests.home(environment);
    this.cache = Path.of(environment.getOrDefault("HF_HUB_CACHE", home + "/hub"));
    this.requests = new Requests(environment, notes, pause);
    this.notes = notes;
  }

  /** There is one for the process, so that a run sees each branch at one commit throughout. */
  static synchronized HubDatasets shared() {
    if (shared == null) {
      shared =
          new HubDatasets(
              System.getenv(), System.err::println, Uninterruptibles::sleepUninterruptibly);
    }
    return shared;
  }

  static synchronized void share(HubDatasets hub) {
    shared = hub;
  }

  String commit(HubAddress address) {
    if (isCommit(address.revision())) {
      return address.revision();
    }
    return commits.computeIfAbsent(
        List.of(address.repository(), address.revision()),
        key -> requests.patiently(address, () -> resolve(address)));
  }

  private String resolve(HubAddress address) throws IOException {
    URI info = api(address, "revision/" + SEGMENT.escape(address.revision()) + "?expand=sha");
    String commit = json(requests.get(address, info, 0)).path("sha").asText();
    if (!isCommit(commit)) {
      throw new IOException("its answer names no commit");
    }
    return commit;
  }

  private static boolean isCommit(String revision) {
    return revision.matches("[0-9a-f]{40}");
  }

  Optional<HubEntry> find(HubAddress address) {
    if (address.path().isEmpty()) {
      return Optional.of(HubEntry.ROOT);
    }
    HubAddress parent = address.parent();
    return find(parent).filter(HubEntry::folder).map(folder -> list(parent).get(address.path()));
  }

  /**
   * What a folder holds, by path. Folder by folder, since a repository may have a million files.
   */
  Map<String, HubEntry> list(HubAddress folder) {
    String within = folder.path().isEmpty() ? "" : "/" + SEGMENT.escape(folder.path());
    return folders.computeIfAbsent(
        api(folder, "tree/" + commit(folder) + within),
        first -> {
          Map<String, HubEntry> entries = new LinkedHashMap<>();
          for (Optional<URI> next = Optional.of(first); next.isPresent(); ) {
            URI page = next.get();
            next = requests.patiently(folder, () -> readPage(folder, page, entries));
          }
          return entries;
        });
  }

  /** Returns the page after it. */
  private Optional<URI> readPage(HubAddress folder, URI page, Map<String, HubEntry> entries)
      throws IOException {
    HttpURLConnection response = requests.get(folder, page, 0);
    JsonNode listed = json(response);
    if (!listed.isArray()) {
      throw new IOException("its answer is no list of files");
    }
    listed.valueStream().map(HubEntry::of).forEach(entry -> entries.put(entry.path(), entry));
    Matcher next = NEXT_PAGE.matcher(Requests.header(response, "Link"));
    return next.find() ? Optional.of(page.resolve(next.group(1))) : Optional.empty();
  }

  /** The file in the cache, under the name that {@code huggingface_hub} gives it there. */
  Location fetch(HubAddress address, HubEntry file) {
    // It names a local file. One that is withheld leads to the download, whose refusal says why.
    String name = file.hash().matches("[0-9a-f]{40,64}") ? file.hash() : "unknown";
    Path blob =
        cache
            .resolve("datasets--" + address.repository().replace("/", "--"))
            .resolve("blobs")
            .resolve(name);
    Location local = Location.of(blob.toString());
    Lock lock = downloads.get(name);
    lock.lock();
    try {
      if (!local.exists() || local.size() != file.size()) {
        if (file.size() >= NOTED_BYTES) {
          notes.accept(
              String.format(Locale.ROOT, "%s: downloading %,.0f MB", address, file.size() / 1e6));
        }
        local.publish(out -> download(address, file, out));
      }
    } finally {
      lock.unlock();
    }
    return local;
  }

  /** A download that breaks off goes on where it stopped. */
  private void download(HubAddress address, HubEntry file, OutputStream out) {
    URI uri =
        requests.endpoint.resolve(
            "datasets/%s/resolve/%s/%s"
                .formatted(address.repository(), commit(address), PATH.escape(file.path())));
    Hasher hasher = file.hasher();
    CountingOutputStream received =
        new CountingOutputStream(new TeeOutputStream(out, Funnels.asOutputStream(hasher)));
    while (received.getCount() < file.size()) {
      requests.patiently(address, () -> readMore(address, uri, received, file.size()));
    }
    if (!hasher.hash().toString().equals(file.hash())) {
      String message =
          "%s arrived damaged: it differs from the hash that the hub lists. Check any proxy or mirror, and %s"
              .formatted(address, StorageException.RESUME);
      throw new StorageException(message, new IOException(message));
    }
  }

  /** Fails only if it gets no further, so that a large file outlasts many breaks. */
  private long readMore(HubAddress address, URI uri, CountingOutputStream received, long size)
      throws IOException {
    long before = received.getCount();
    HttpURLConnection response = requests.get(address, uri, before);
    IOException failure = null;
    try (InputStream in = response.getInputStream()) {
      in.skipNBytes(response.getResponseCode() == HttpURLConnection.HTTP_PARTIAL ? 0 : before);
      ByteStreams.limit(in, size - before).transferTo(received);
    } catch (IOException e) {
      failure = e;
    }
    if (received.getCount() == before) {
      throw new IOException("it broke off after " + before + " of " + size + " bytes", failure);
    }
    return received.getCount();
  }

  private URI api(HubAddress address, String rest) {
    return requests.endpoint.resolve("api/datasets/" + address.repository() + "/" + rest);
  }

  private static JsonNode json(HttpURLConnection response) throws IOException {
    try (InputStream in = response.getInputStream()) {
      return Json.MAPPER.readTree(in);
    } catch (JsonProcessingException e) {
      throw new IOException("its answer is cut short, or is not the hub's", e);
    }
  }
}
