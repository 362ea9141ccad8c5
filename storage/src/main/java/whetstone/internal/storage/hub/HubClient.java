package whetstone.internal.storage.hub;

import com.google.common.net.PercentEscaper;
import dev.failsafe.RetryPolicy;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import okhttp3.HttpUrl;
import okhttp3.Interceptor;
import okhttp3.Request;
import okhttp3.Response;
import org.apache.commons.io.function.IOSupplier;
import whetstone.internal.core.InputException;
import whetstone.internal.storage.fs.StorageException;
import whetstone.internal.storage.http.Http;

/**
 * Sends the requests for one dataset or model to the hub. A refusal is an {@link InputException},
 * and a failure that outlasts the retries is a {@link StorageException}.
 */
final class HubClient {
  static final PercentEscaper SEGMENT = new PercentEscaper("-._~", false);
  private static final PercentEscaper PATH = new PercentEscaper("-._~/", false);
  private static final Pattern RATE_LIMIT_RESET =
      Pattern.compile(";\\s*r\\s*=\\s*0\\s*;\\s*t\\s*=\\s*(\\d{1,18})");

  private static final int ATTEMPTS = 6;

  /** A mistyped model folder looks like a hub name, and with no network should fail in seconds. */
  private static final int ATTEMPTS_IF_UNREACHABLE = 3;

  /** The hub counts requests in windows of five minutes. */
  private static final int LONGEST_WAIT_SECONDS = 301;

  final HubSettings settings;
  final HubRepository repository;
  private volatile boolean hasAnswered;

  HubClient(HubSettings settings, HubRepository repository) {
    this.settings = settings;
    this.repository = repository;
  }

  /** A request for a file's bytes. */
  Request.Builder fileRequest(String revision, String path) {
    return new Request.Builder()
        .url(
            "%s/%s/resolve/%s/%s"
                .formatted(
                    settings.endpoint(),
                    repository.urlPath(),
                    SEGMENT.escape(revision),
                    PATH.escape(path)));
  }

  /** How long the hub may be silent when it is asked about a file or a folder. */
  int lookupMillis() {
    return settings.timeoutMillis("HF_HUB_ETAG_TIMEOUT", repository.isDataset() ? 30_000 : 10_000);
  }

  /** How long a download may be silent. */
  int downloadMillis() {
    return settings.timeoutMillis(
        "HF_HUB_DOWNLOAD_TIMEOUT", repository.isDataset() ? 30_000 : 10_000);
  }

  /** Sends a request once, and follows its redirects. Throws if the server is busy or down. */
  Response send(Request.Builder request, int silentMillis) throws IOException {
    Response response =
        Http.client()
            .connectTimeout(Duration.ofMillis(silentMillis))
            .readTimeout(Duration.ofMillis(silentMillis))
            .addNetworkInterceptor(this::sendHop)
            .build()
            .newCall(
                request
                    .header("Accept", "*/*")
                    .header("Accept-Encoding", "identity")
                    .header("User-Agent", "whetstone")
                    .build())
            .execute();
    hasAnswered = true;
    if (response.code() == 408 || response.code() == 429 || response.code() >= 500) {
      response.close();
      throw new ServerBusyException(response);
    }
    return response;
  }

  /** Sends one request of a chain of redirects. The token goes to the endpoint and nowhere else. */
  private Response sendHop(Interceptor.Chain chain) throws IOException {
    Request request = chain.request();
    String token = isEndpoint(request.url()) ? settings.token() : "";
    Response response =
        chain.proceed(
            token.isEmpty()
                ? request
                : request.newBuilder().header("Authorization", "Bearer " + token).build());
    // A lookup ends at the redirect that gives the file's hash, as a file host has its own tags.
    return request.method().equals("HEAD") && !linkedHash(response).isEmpty()
        ? response.newBuilder().removeHeader("Location").build()
        : response;
  }

  /** The hash of the file that a response redirects to; empty if it gives none. */
  static String linkedHash(Response response) {
    return HubEntry.hashIn(response.header("X-Linked-Etag", ""));
  }

  boolean isEndpoint(HttpUrl url) {
    return HttpUrl.get(settings.endpoint()).resolve("/").equals(url.resolve("/"));
  }

  /** Repeats {@code attempt} with ever longer waits. {@code wanted} names it in messages. */
  <T> T retry(String wanted, IOSupplier<T> attempt) {
    AtomicInteger attempts = new AtomicInteger();
    try {
      return Http.retry(
          RetryPolicy.<T>builder()
              .withMaxAttempts(ATTEMPTS)
              .abortOn(failure -> isHopeless(failure, attempts.get()))
              .withDelayFn(
                  run ->
                      settings
                          .second()
                          .multipliedBy(waitSeconds(run.getLastException(), attempts.get())))
              .onRetryScheduled(
                  retry ->
                      settings
                          .notes()
                          .accept(
                              "%s: %s. Trying again in %d s."
                                  .formatted(
                                      wanted,
                                      reason(retry.getLastException()),
                                      retry.getDelay().dividedBy(settings.second())))),
          () -> {
            attempts.incrementAndGet();
            return attempt.get();
          });
    } catch (IOException e) {
      String message =
          repository.isDataset()
              ? "%s cannot be had from %s (%s). Check the network and HF_ENDPOINT, and "
                  + StorageException.RESUME
              : "%s is not on this disk, and cannot be had from %s (%s). Check the name, the network and HF_ENDPOINT; a download goes on where it stopped.";
      throw new StorageException(message.formatted(wanted, settings.endpoint(), reason(e)), e);
    }
  }

  private boolean isHopeless(Throwable failure, int attempts) {
    return !repository.isDataset()
        && !hasAnswered
        && Http.isUnreachable(failure)
        && attempts >= ATTEMPTS_IF_UNREACHABLE;
  }

  private static long waitSeconds(Throwable failure, int attempts) {
    long asked = failure instanceof ServerBusyException busy ? busy.seconds : 0;
    return Math.max(Math.min(asked, LONGEST_WAIT_SECONDS), 1L << (attempts - 1));
  }

  /** A network failure in a few words. */
  static String reason(Throwable failure) {
    if (failure instanceof SocketTimeoutException) {
      return "timed out";
    }
    return failure instanceof UnknownHostException
        ? "no such host"
        : String.valueOf(failure.getMessage());
  }

  /** Explains a response that refuses {@code wanted}. */
  InputException refusal(String wanted, Response response) {
    return refusal(wanted, response.code(), response.header("X-Error-Code", ""));
  }

  InputException refusal(String wanted, int status, String errorCode) {
    String access =
        settings.token().isEmpty()
            ? "set HF_TOKEN or run hf auth login"
            : "check that your token (HF_TOKEN, or that of hf auth login) is valid and may read it";
    String subject = "The " + repository.kind() + " " + repository.name();
    return new InputException(
        switch (errorCode) {
          case "GatedRepo" ->
              "%s is gated. Accept its terms at %s/%s, and %s."
                  .formatted(subject, settings.endpoint(), repository.urlPath(), access);
          case "RevisionNotFound" ->
              "%s has no revision %s. Name a branch, a tag or a commit, with %%2F for a slash."
                  .formatted(subject, repository.revision());
          // To a stranger, the hub answers alike for a private repository and for none.
          default ->
              repository.isDataset()
                  ? "%s does not serve %s (HTTP %d). Check the name; if the dataset is private, %s."
                      .formatted(settings.endpoint(), wanted, status, access)
                  : "%s is not a folder here, and %s does not serve it (HTTP %d). Check the name; if the model is gated or private, %s."
                      .formatted(repository, settings.endpoint(), status, access);
        });
  }

  /** The server is busy or down, and may have said for how many seconds. */
  private static final class ServerBusyException extends IOException {
    private static final long serialVersionUID = 1;
    private final long seconds;

    ServerBusyException(Response response) {
      super("HTTP " + response.code() + (response.code() == 429 ? ", a rate limit" : ""));
      Matcher reset = RATE_LIMIT_RESET.matcher(response.header("RateLimit", ""));
      long window = response.code() == 429 && reset.find() ? Long.parseLong(reset.group(1)) + 1 : 0;
      seconds = Math.max(window, Http.retryAfter(response).plusMillis(999).toSeconds());
    }
  }
}
