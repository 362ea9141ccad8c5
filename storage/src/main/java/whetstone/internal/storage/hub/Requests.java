package whetstone.internal.storage.hub;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.CharMatcher;
import com.google.common.primitives.Ints;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import whetstone.internal.core.InputException;
import whetstone.internal.storage.fs.StorageException;

/** The HTTP of the hub: its token, redirects, refusals and passing faults. */
final class Requests {
  static final int ATTEMPTS = 6;
  private static final int MOST_REDIRECTS = 5;
  private static final int PATIENCE_MILLIS = 30_000;

  /** The hub counts requests in windows of five minutes. */
  private static final int LONGEST_WAIT_SECONDS = 301;

  private static final Pattern RESET = Pattern.compile(";\\s*t\\s*=\\s*(\\d{1,9})");

  final URI endpoint;
  private final String token;
  private final Consumer<String> notes;
  private final Consumer<Duration> pause;

  Requests(Map<String, String> environment, Consumer<String> notes, Consumer<Duration> pause) {
    String named = environment.getOrDefault("HF_ENDPOINT", "https://huggingface.co").strip();
    if (!named.matches("https?://[\\w.:\\[\\]-]+(/[\\w./~-]*)?")) {
      throw new InputException("HF_ENDPOINT must be an address such as https://HOST.");
    }
    this.endpoint = URI.create(named.replaceAll("/*$", "") + "/");
    this.token = CharMatcher.whitespace().removeFrom(token(environment));
    this.notes = notes;
    this.pause = pause;
  }

  /** The folder in which {@code huggingface_hub} keeps its cache and its token. */
  static String home(Map<String, String> environment) {
    String caches =
        environment.getOrDefault("XDG_CACHE_HOME", System.getProperty("user.home") + "/.cache");
    return environment.getOrDefault("HF_HOME", caches + "/huggingface");
  }

  /** {@code HF_TOKEN}, or else what {@code hf auth login} saved; empty if there is neither. */
  private static String token(Map<String, String> environment) {
    String token = environment.getOrDefault("HF_TOKEN", "");
    String unwanted = environment.getOrDefault("HF_HUB_DISABLE_IMPLICIT_TOKEN", "");
    if (!token.isBlank() || unwanted.matches("(?i)1|on|yes|true")) {
      return token;
    }
    String named = environment.getOrDefault("HF_TOKEN_PATH", "");
    String file = named.isBlank() ? home(environment) + "/token" : named;
    try {
      return Files.readString(
          Path.of(
              file.startsWith("~/") ? System.getProperty("user.home") + file.substring(1) : file));
    } catch (IOException notLoggedIn) {
      return "";
    }
  }

  interface Attempt<T> {
    T run() throws IOException;
  }

  /** The server is busy or down, and may say for how many seconds. */
  private static final class Busy extends IOException {
    private static final long serialVersionUID = 1;
    private final int seconds;

    Busy(HttpURLConnection response) throws IOException {
      super("HTTP " + response.getResponseCode());
      Matcher reset = RESET.matcher(header(response, "RateLimit"));
      seconds =
          response.getResponseCode() == 429 && reset.find()
              ? Integer.parseInt(reset.group(1)) + 1
              : requireNonNullElse(Ints.tryParse(header(response, "Retry-After")), 0);
    }
  }

  /** Repeats {@code attempt}, with ever longer waits, while it fails in a way that may pass. */
  <T> T patiently(HubAddress wanted, Attempt<T> attempt) {
    for (int number = 1; ; number++) {
      try {
        return attempt.run();
      } catch (IOException e) {
        String why = e instanceof UnknownHostException ? "no such host" : e.getMessage();
        if (number == ATTEMPTS) {
          throw new StorageException(
              "%s cannot be had from %s (%s). Check the network and HF_ENDPOINT, and %s"
                  .formatted(wanted, endpoint, why, StorageException.RESUME),
              e);
        }
        int asked = e instanceof Busy busy ? Math.min(busy.seconds, LONGEST_WAIT_SECONDS) : 0;
        int seconds = Math.max(asked, 1 << (number - 1));
        notes.accept("%s: %s. Trying again in %d s.".formatted(wanted, why, seconds));
        pause.accept(Duration.ofSeconds(seconds));
      }
    }
  }

  /**
   * A successful response. It follows redirects itself, so that the token goes to the endpoint and
   * never to a file host.
   *
   * @param from the first byte wanted, which a server is free to ignore
   */
  HttpURLConnection get(HubAddress wanted, URI first, long from) throws IOException {
    URI address = first;
    for (int redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      // Unlike HttpClient, it can time out in the middle of a body.
      if (!(address.toURL().openConnection() instanceof HttpURLConnection response)) {
        throw new IOException("it leads to an address that is not HTTP");
      }
      response.setInstanceFollowRedirects(false);
      response.setConnectTimeout(PATIENCE_MILLIS);
      response.setReadTimeout(PATIENCE_MILLIS);
      response.setRequestProperty("Accept", "*/*");
      response.setRequestProperty("User-Agent", "whetstone");
      boolean own =
          endpoint.getScheme().equals(address.getScheme())
              && endpoint.getAuthority().equals(address.getAuthority());
      if (own && !token.isEmpty()) {
        response.setRequestProperty("Authorization", "Bearer " + token);
      }
      if (from > 0) {
        response.setRequestProperty("Range", "bytes=" + from + "-");
      }
      int status = response.getResponseCode();
      if (status / 100 == 2) {
        return response;
      }
      try {
        if (status == 408 || status == 429 || status >= 500) {
          throw new Busy(response);
        }
        if (status / 100 != 3 || header(response, "Location").isEmpty()) {
          throw refusal(wanted, status, header(response, "X-Error-Code"));
        }
        address = address.resolve(header(response, "Location"));
      } finally {
        response.disconnect();
      }
    }
    throw new IOException("too many redirects");
  }

  private InputException refusal(HubAddress wanted, int status, String code) {
    String access =
        token.isEmpty()
            ? "set HF_TOKEN or run hf auth login"
            : "check that your token (HF_TOKEN, or that of hf auth login) is valid and may read it";
    String repository = wanted.repository();
    if (code.equals("GatedRepo")) {
      return new InputException(
          "The dataset %s is gated. Accept its terms at %sdatasets/%s, and %s."
              .formatted(repository, endpoint, repository, access));
    }
    if (code.equals("RevisionNotFound")) {
      return new InputException(
          "The dataset %s has no revision %s. Name a branch, a tag or a commit, with %%2F for a slash."
              .formatted(repository, wanted.revision()));
    }
    // To a stranger, the hub answers alike for a private repository and for none.
    return new InputException(
        "%s does not serve %s (HTTP %d). Check the name; if the dataset is private, %s."
            .formatted(endpoint, wanted, status, access));
  }

  static String header(HttpURLConnection response, String name) {
    return requireNonNullElse(response.getHeaderField(name), "");
  }
}
