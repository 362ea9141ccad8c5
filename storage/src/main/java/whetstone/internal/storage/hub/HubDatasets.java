package whetstone.internal.storage.hub;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import okhttp3.HttpUrl;
import okhttp3.Request;
import okhttp3.Response;
import whetstone.internal.core.Json;
import whetstone.internal.storage.fs.Location;

/**
 * Lists and downloads the files of datasets on the hub. It remembers each revision's commit and
 * each folder's listing, so that a run sees a branch at one commit throughout.
 */
final class HubDatasets {
  private static final long ANNOUNCED_BYTES = 10_000_000;
  private static final Pattern NEXT_PAGE = Pattern.compile("<([^>]*)>[^<]*rel=\"?next\\b");

  /** The instance that the whole process uses. */
  static volatile HubDatasets shared = new HubDatasets(HubSettings.OF_PROCESS);

  private final HubSettings settings;
  private final Map<HubRepository, String> commits = new ConcurrentHashMap<>();
  private final Map<HttpUrl, Map<String, HubEntry>> folders = new ConcurrentHashMap<>();

  /** One answer of the hub's API, and the address of its next page if it has one. */
  private record ApiPage(JsonNode json, Optional<HttpUrl> next) {}

  HubDatasets(HubSettings settings) {
    this.settings = settings;
  }

  String commit(HubAddress address) {
    if (HubRepository.isCommit(address.revision())) {
      return address.revision();
    }
    HttpUrl url =
        api(address, "revision/" + HubClient.SEGMENT.escape(address.revision()) + "?expand=sha");
    return commits.computeIfAbsent(
        address.dataset(),
        dataset ->
            get(address, url, json -> HubRepository.isCommit(json.path("sha").asText()))
                .json()
                .path("sha")
                .asText());
  }

  Optional<HubEntry> find(HubAddress address) {
    if (address.path().isEmpty()) {
      return Optional.of(HubEntry.ROOT);
    }
    HubAddress parent = address.parent();
    return find(parent).filter(HubEntry::folder).map(folder -> list(parent).get(address.path()));
  }

  /** A folder's entries by path. It does not recurse, since a dataset may have a million files. */
  Map<String, HubEntry> list(HubAddress folder) {
    String commit = commit(folder);
    String within = folder.path().isEmpty() ? "" : "/" + HubClient.SEGMENT.escape(folder.path());
    return folders.computeIfAbsent(
        api(folder, "tree/" + commit + within),
        first -> {
          Map<String, HubEntry> entries = new LinkedHashMap<>();
          for (Optional<HttpUrl> next = Optional.of(first); next.isPresent(); ) {
            ApiPage page = get(folder, next.get(), JsonNode::isArray);
            page.json()
                .valueStream()
                .map(listed -> HubEntry.of(commit, listed))
                .forEach(entry -> entries.put(entry.path(), entry));
            next = page.next();
          }
          return entries;
        });
  }

  /** The file in the cache, downloaded if it is not there yet. */
  Location fetch(HubAddress address, HubEntry file) throws IOException {
    HubCache cache = new HubCache(settings.cache(), address.dataset());
    Location local = Location.of(cache.blob(file).toString());
    if (!local.exists() || local.size() != file.size()) {
      AtomicBoolean announced = new AtomicBoolean();
      DownloadListener announce =
          (path, bytes, total) -> {
            if (total >= ANNOUNCED_BYTES && !announced.getAndSet(true)) {
              String note =
                  String.format(Locale.ROOT, "%s: downloading %,.0f MB", address, total / 1e6);
              settings.notes().accept(note);
            }
          };
      new HubDownload(
              new HubClient(settings, address.dataset()), address.toString(), file, announce)
          .into(cache);
    }
    return local;
  }

  private HttpUrl api(HubAddress address, String rest) {
    return HttpUrl.get(settings.endpoint() + "/api/datasets/" + address.repository() + "/" + rest);
  }

  /** Asks again after an answer that is not {@code valid}, as from a proxy in trouble. */
  private ApiPage get(HubAddress wanted, HttpUrl url, Predicate<JsonNode> valid) {
    HubClient client = new HubClient(settings, wanted.dataset());
    return client.retry(
        wanted.toString(),
        () -> {
          try (Response response =
              client.send(new Request.Builder().url(url), client.lookupMillis())) {
            if (!response.isSuccessful()) {
              throw client.refusal(wanted.toString(), response);
            }
            JsonNode json = Json.MAPPER.readTree(response.body().bytes());
            if (!valid.test(json)) {
              throw new IOException("its answer is not the hub's");
            }
            Matcher link = NEXT_PAGE.matcher(response.header("Link", ""));
            return new ApiPage(
                json,
                link.find()
                    ? Optional.of(HttpUrl.get(url.uri().resolve(link.group(1)).toString()))
                    : Optional.empty());
          } catch (JsonProcessingException e) {
            throw new IOException("its answer is cut short, or is not the hub's", e);
          }
        });
  }
}
