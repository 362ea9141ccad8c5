package whetstone.internal.model.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.google.common.base.Ascii;
import dev.failsafe.RetryPolicy;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import okhttp3.Call;
import okhttp3.MediaType;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import whetstone.internal.model.ModelException;
import whetstone.internal.model.ServerLimits;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.storage.http.Http;

/** Balances requests over several servers of one model, and retries those that fail. */
final class EndpointPool {
  static final String API_KEY_VARIABLE = "OPENAI_API_KEY";

  private static final long LONGEST_BACKOFF_MILLIS = 60_000;
  private static final long LONGEST_RETRY_AFTER_MILLIS = 600_000;

  /** For how long the other endpoints are preferred to one that is down. */
  private static final long DOWN_MILLIS = 30_000;

  private static final MediaType JSON = MediaType.get("application/json");

  /** It follows no redirect, so the key goes only where the user sent it. */
  private static final OkHttpClient HTTP =
      Http.client()
          .followRedirects(false)
          .readTimeout(Duration.ZERO)
          .writeTimeout(Duration.ZERO)
          .build();

  private final List<String> urls;
  private final ServerLimits limits;
  private final String key;

  // For each endpoint, under this object's lock.
  private final int[] inFlight;
  private final long[] downUntil;
  private final long[] busyUntil;

  /** A reply's status, and its body as text and, if it is that, as JSON. */
  record Reply(String url, int status, String text, JsonNode json) {}

  /** A request and the reading of its reply. It may change the request after each reply. */
  interface Exchange<T> {
    /** The request's body; null for a GET. */
    @Nullable JsonNode body();

    /**
     * The result, or null to ask again at once.
     *
     * @throws IOException if a later attempt may go better
     */
    @Nullable T read(Reply reply) throws IOException;
  }

  EndpointPool(List<String> urls, ServerLimits limits, String key) {
    this.urls = urls;
    this.limits = limits;
    this.key = key.strip();
    // The HTTP client's own error message would quote it.
    if (!this.key.matches("[ -~]*")) {
      throw new ModelException(
          API_KEY_VARIABLE + " holds a line break or a character that is not ASCII.");
    }
    inFlight = new int[urls.size()];
    downUntil = new long[urls.size()];
    busyUntil = new long[urls.size()];
  }

  /** Carries out the exchange, and after a failure repeats it on the best endpoint. */
  <T> T call(String path, Exchange<T> exchange) {
    int[] failures = new int[urls.size()];
    try {
      return Http.retry(
          RetryPolicy.<T>builder()
              .withMaxRetries(limits.retries())
              .withDelayFn(run -> backoff(run.getAttemptCount()))
              .onRetryScheduled(
                  retry ->
                      LoggerFactory.getLogger(EndpointPool.class)
                          .warn("Retrying: {}", retry.getLastException().getMessage())),
          () -> attempt(path, exchange, failures));
    } catch (IOException e) {
      throw new ServerException(limits.retries() + 1, String.valueOf(e.getMessage()));
    }
  }

  /** Doubles with each failure. The jitter keeps a returning server from getting all at once. */
  private Duration backoff(int failures) {
    double millis =
        Math.min(
            LONGEST_BACKOFF_MILLIS, Math.scalb(1.0 * limits.backoff().toMillis(), failures - 1));
    return Duration.ofMillis((long) (millis * ThreadLocalRandom.current().nextDouble(1, 1.25)));
  }

  private <T> T attempt(String path, Exchange<T> exchange, int[] failures) throws IOException {
    T result = null;
    while (result == null) {
      int chosen = acquire(failures);
      try {
        result = exchange.read(send(chosen, path, exchange.body()));
      } catch (IOException e) {
        failures[chosen]++;
        throw new IOException(urls.get(chosen) + " " + e.getMessage(), e);
      } finally {
        synchronized (this) {
          inFlight[chosen]--;
        }
      }
    }
    return result;
  }

  /** Picks the endpoint that has failed this call least, then is free soonest, then is idlest. */
  private synchronized int acquire(int[] failures) {
    long now = System.currentTimeMillis();
    int chosen =
        Collections.min(
            IntStream.range(0, urls.size()).boxed().toList(),
            Comparator.<Integer>comparingInt(
                    each -> failures[each] + (downUntil[each] > now ? 1 : 0))
                .thenComparingLong(each -> Math.max(now, busyUntil[each]))
                .thenComparingInt(each -> inFlight[each]));
    inFlight[chosen]++;
    return chosen;
  }

  private synchronized long remainingPause(int endpoint) {
    return busyUntil[endpoint] - System.currentTimeMillis();
  }

  private Reply send(int endpoint, String path, @Nullable JsonNode body) throws IOException {
    Request.Builder request = new Request.Builder().url(urls.get(endpoint) + path);
    if (!key.isEmpty()) {
      request.header("Authorization", "Bearer " + key);
    }
    if (body != null) {
      request.post(RequestBody.create(ModelFiles.JSON.writeValueAsBytes(body), JSON));
    }
    Call call = HTTP.newCall(request.build());
    try {
      for (long pause = remainingPause(endpoint); pause > 0; pause = remainingPause(endpoint)) {
        Thread.sleep(pause);
      }
      return Http.within(limits.timeout(), () -> receive(endpoint, call));
    } catch (TimeoutException e) {
      recordOutcome(endpoint, true, 0);
      throw new IOException(
          "gave no reply in %d s (see server-timeout)".formatted(limits.timeout().toSeconds()));
    } catch (IOException e) {
      recordOutcome(endpoint, true, 0);
      throw new IOException(
          Http.isUnreachable(e) ? "cannot be reached" : "broke off: " + sanitize(e.toString()));
    } catch (InterruptedException e) {
      throw Http.interrupted();
    } finally {
      // Closes the connection of an unfinished call, which is what makes a server stop generating.
      call.cancel();
    }
  }

  private Reply receive(int endpoint, Call call) throws IOException {
    try (Response response = call.execute()) {
      String text = new String(response.body().bytes(), UTF_8);
      recordOutcome(endpoint, response.code() > 500, Http.retryAfter(response).toMillis());
      return new Reply(urls.get(endpoint), response.code(), text, parse(text));
    }
  }

  private synchronized void recordOutcome(int endpoint, boolean down, long retryAfter) {
    long now = System.currentTimeMillis();
    downUntil[endpoint] = down ? now + DOWN_MILLIS : 0;
    busyUntil[endpoint] =
        Math.max(busyUntil[endpoint], now + Math.min(retryAfter, LONGEST_RETRY_AFTER_MILLIS));
  }

  private static JsonNode parse(String text) {
    try {
      return ModelFiles.JSON.readTree(text);
    } catch (JsonProcessingException e) {
      return MissingNode.getInstance();
    }
  }

  /** Throws unless the status is 200: an IOException if a retry may succeed. */
  void requireSuccess(Reply reply) throws IOException {
    int status = reply.status();
    if (status == 200) {
      return;
    }
    String answered = "answered %d (%s)".formatted(status, sanitize(errorMessage(reply)));
    if (status == 408 || status == 409 || status == 429 || status >= 500) {
      throw new IOException(answered);
    }
    String advice =
        switch (status) {
          case 401, 403 ->
              key.isEmpty()
                  ? "Set %s, on the driver and on every executor.".formatted(API_KEY_VARIABLE)
                  : "Check %s.".formatted(API_KEY_VARIABLE);
          case 301, 302, 303, 307, 308 -> "Redirects are not followed. Give the final URL.";
          case 404, 405 -> "Check the model's name, and that the URL ends in /v1.";
          default -> "It does not take this request.";
        };
    throw new ModelException("%s %s. %s".formatted(reply.url(), answered, advice));
  }

  /** What an error reply says. SGLang and older vLLM put the message at the top. */
  static String errorMessage(Reply reply) {
    JsonNode message = reply.json().findPath("message");
    if (message.isTextual()) {
      return message.asText();
    }
    return reply.json().isMissingNode() ? reply.text() : reply.json().toString();
  }

  /** Shortens a server's message to one line, without the key, which some of them repeat. */
  String sanitize(String text) {
    String hidden = key.isEmpty() ? text : text.replace(key, "***");
    return Ascii.truncate(hidden.replaceAll("[\\s\\p{Cc}]+", " ").strip(), 300, "...");
  }
}
