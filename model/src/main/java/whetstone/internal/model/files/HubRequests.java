package whetstone.internal.model.files;

import static java.util.Objects.requireNonNullElse;

import com.google.common.net.PercentEscaper;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import whetstone.internal.model.ModelException;

/**
 * The hub's HTTP for one model: its token, redirects and refusals. An {@link IOException} is a
 * fault that may pass, and a {@link ModelException} is final.
 */
final class HubRequests {
  private static final int MOST_REDIRECTS = 5;
  private static final PercentEscaper SEGMENT = new PercentEscaper("-._~", false);
  private static final PercentEscaper PATH = new PercentEscaper("-._~/", false);

  private final HubSettings settings;
  private final HubName name;

  HubRequests(HubSettings settings, HubName name) {
    this.settings = settings;
    this.name = name;
  }

  /**
   * The answer about a file.
   *
   * @param file null after a 404
   * @param missing whether the hub said that the revision exists and lacks the file, which a bare
   *     404 from a proxy or a mirror does not prove
   */
  record Lookup(@Nullable HubFile file, boolean missing) {}

  Lookup lookUp(String revision, String path, int millis) throws IOException {
    Description description = new Description();
    HttpURLConnection response =
        send("HEAD", revision, path, Map.of(), millis, description::isCompletedBy);
    try {
      String code = header(response, "X-Error-Code");
      int status = response.getResponseCode();
      if (status == 404 && (code.isEmpty() || code.equals("EntryNotFound"))) {
        return new Lookup(null, !code.isEmpty());
      }
      if (status != 200 && description.hash.isEmpty()) {
        throw refusal(status, code);
      }
      String commit = description.commit;
      if (HubName.isCommit(revision) && !commit.isEmpty() && !commit.equals(revision)) {
        throw new ModelException(
            "%s answered with commit %s of %s, not %s. Check HF_ENDPOINT."
                .formatted(settings.endpoint(), commit, name.repository(), revision));
      }
      if (!HubName.isCommit(revision) && commit.isEmpty()) {
        throw new ModelException(
            "%s names no commit for %s, so it is not a hub. Check HF_ENDPOINT and any proxy."
                .formatted(settings.endpoint(), name));
      }
      return new Lookup(
          new HubFile(
              commit.isEmpty() ? revision : commit, path, description.hash, description.size),
          false);
    } finally {
      release(response);
    }
  }

  /** What the responses along a chain of redirects say of a file. */
  private final class Description {
    private String commit = "";
    private String hash = "";
    private long size = -1;

    /** A redirect that describes its target is not followed, as a file host has its own tags. */
    boolean isCompletedBy(Hop hop) {
      HttpURLConnection response = hop.response();
      String named = header(response, "X-Repo-Commit");
      if (commit.isEmpty() && HubName.isCommit(named)) {
        commit = named;
      }
      if (hop.status() >= 400) {
        return true;
      }
      hash = HubFile.hashIn(header(response, "X-Linked-Etag"));
      size = requireNonNullElse(Longs.tryParse(header(response, "X-Linked-Size")), -1L);
      if (hop.status() == 200) {
        if (hash.isEmpty() && (isEndpoint(hop.address()) || !named.isEmpty())) {
          hash = HubFile.hashIn(header(response, "ETag"));
        }
        // Some servers give every HEAD a length of zero.
        if (size < 0 && response.getContentLengthLong() > 0) {
          size = response.getContentLengthLong();
        }
      }
      return !hash.isEmpty();
    }
  }

  /**
   * A response with the file's bytes, or a 416 if it has none from there on.
   *
   * @param from the first byte wanted, which a server is free to ignore
   */
  HttpURLConnection get(String revision, String path, long from, int millis) throws IOException {
    Map<String, String> range = from == 0 ? Map.of() : Map.of("Range", "bytes=" + from + "-");
    HttpURLConnection response = send("GET", revision, path, range, millis, hop -> false);
    int status = response.getResponseCode();
    if (status == 200 || status == 206 || (status == 416 && from > 0)) {
      return response;
    }
    String code = header(response, "X-Error-Code");
    response.disconnect();
    throw refusal(status, code);
  }

  private record Hop(URI address, int status, HttpURLConnection response) {}

  /** Follows redirects itself, so that the token goes to the endpoint and never to a file host. */
  private HttpURLConnection send(
      String method,
      String revision,
      String path,
      Map<String, String> headers,
      int millis,
      Predicate<Hop> last)
      throws IOException {
    URI address =
        URI.create(
            "%s/%s/resolve/%s/%s"
                .formatted(
                    settings.endpoint(),
                    name.repository(),
                    SEGMENT.escape(revision),
                    PATH.escape(path)));
    for (int redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      HttpURLConnection response = connection(address, millis);
      response.setRequestMethod(method);
      headers.forEach(response::setRequestProperty);
      int status = response.getResponseCode();
      if (status < 0 || status == 408 || status == 429 || status >= 500) {
        HubRetries.Busy busy =
            new HubRetries.Busy(
                status, header(response, "Retry-After"), header(response, "RateLimit"));
        response.disconnect();
        throw busy;
      }
      String location = header(response, "Location");
      if (last.test(new Hop(address, status, response))
          || status / 100 != 3
          || location.isEmpty()) {
        return response;
      }
      release(response);
      try {
        address = address.resolve(location);
      } catch (IllegalArgumentException e) {
        throw new IOException("it redirects to a malformed address", e);
      }
    }
    throw new IOException("too many redirects");
  }

  /** Unlike HttpClient, this kind of connection can time out in the middle of a body. */
  private HttpURLConnection connection(URI address, int millis) throws IOException {
    if (!(address.toURL().openConnection() instanceof HttpURLConnection connection)) {
      throw new IOException("it redirects to an address that is not HTTP");
    }
    connection.setInstanceFollowRedirects(false);
    connection.setConnectTimeout(millis);
    connection.setReadTimeout(millis);
    connection.setRequestProperty("Accept", "*/*");
    connection.setRequestProperty("Accept-Encoding", "identity");
    connection.setRequestProperty("User-Agent", "whetstone");
    String token = isEndpoint(address) ? settings.token() : "";
    if (!token.isEmpty()) {
      connection.setRequestProperty("Authorization", "Bearer " + token);
    }
    return connection;
  }

  private boolean isEndpoint(URI address) {
    URI endpoint = settings.endpoint();
    return endpoint.getScheme().equals(address.getScheme())
        && endpoint.getAuthority().equals(address.getAuthority());
  }

  /** The answer to a HEAD has no body, so the JDK has already kept its socket for the next one. */
  private static void release(HttpURLConnection response) {
    if (!response.getRequestMethod().equals("HEAD")) {
      response.disconnect();
    }
  }

  ModelException refusal(int status, String code) {
    URI endpoint = settings.endpoint();
    String access =
        settings.token().isEmpty()
            ? "set HF_TOKEN or run hf auth login"
            : "check that your token (HF_TOKEN, or that of hf auth login) is valid and may read it";
    return new ModelException(
        switch (code) {
          case "GatedRepo" ->
              "The model %s is gated. Accept its terms at %s/%s, and %s."
                  .formatted(name.repository(), endpoint, name.repository(), access);
          case "RevisionNotFound" ->
              "The model %s has no revision %s. Name a branch, a tag or a commit."
                  .formatted(name.repository(), name.revision());
          // To a stranger, the hub answers alike for a private repository and for none.
          default ->
              "%s is not a folder here, and %s does not serve it (HTTP %d). Check the name; if the model is gated or private, %s."
                  .formatted(name, endpoint, status, access);
        });
  }

  static String header(HttpURLConnection response, String name) {
    return requireNonNullElse(response.getHeaderField(name), "").strip();
  }
}
