package whetstone.internal.model.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.google.common.base.Ascii;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import whetstone.internal.model.ModelException;
import whetstone.internal.model.ServerLimits;
import whetstone.internal.model.files.ModelFiles;

/** Gets a reply from one of several equal servers, and outlasts their passing failures. */
final class Endpoints {
  static final String KEY = "OPENAI_API_KEY";

  private static final long LONGEST_BACKOFF = 60_000;
  private static final long LONGEST_RETRY_AFTER = 600_000;

  /** For how many milliseconds the other endpoints are preferred to one that is down. */
  private static final long SHUNNED = 30_000;

  // It follows no redirect, so the key goes only where the user sent it. HTTP/2 would begin with an
  // upgrade, on which vLLM's web server loses the body.
  private static final HttpClient HTTP =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .followRedirects(HttpClient.Redirect.NEVER)
          .connectTimeout(Duration.ofSeconds(10))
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

  /** One thing to ask. It may change its request after each reply. */
  interface Exchange<T> {
    /** Null for a GET. */
    @Nullable JsonNode body();

    /**
     * The result, or null to ask again at once.
     *
     * @throws IOException if a later attempt may go better
     */
    @Nullable T read(Reply reply) throws IOException;
  }

  Endpoints(List<String> urls, ServerLimits limits, String key) {
    this.urls = urls;
    this.limits = limits;
    this.key = key.strip();
    // The HTTP client's own complaint would quote it.
    if (!this.key.matches("[ -~]*")) {
      throw new ModelException(KEY + " holds a line break or a character that is not ASCII.");
    }
    inFlight = new int[urls.size()];
    downUntil = new long[urls.size()];
    busyUntil = new long[urls.size()];
  }

  <T> T call(String path, Exchange<T> exchange) throws InterruptedException {
    int[] failures = new int[urls.size()];
    for (int attempt = 0; ; ) {
      int chosen = take(failures);
      String failure;
      try {
        T result = exchange.read(send(chosen, path, exchange.body()));
        if (result != null) {
          return result;
        }
        continue;
      } catch (IOException e) {
        failure = urls.get(chosen) + " " + e.getMessage();
      } finally {
        synchronized (this) {
          inFlight[chosen]--;
        }
      }
      if (attempt == limits.retries()) {
        throw new ServerException(attempt + 1, failure);
      }
      LoggerFactory.getLogger(Endpoints.class).warn("Retrying: {}", failure);
      failures[chosen]++;
      double pause =
          Math.min(LONGEST_BACKOFF, Math.scalb(1.0 * limits.backoff().toMillis(), attempt++));
      // Jitter, so that a server that comes back does not get every retry at once.
      Thread.sleep((long) (pause * ThreadLocalRandom.current().nextDouble(1, 1.25)));
    }
  }

  /** The endpoint that has failed this call least, then the one free soonest, then the idlest. */
  private synchronized int take(int[] failures) {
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

  private Reply send(int endpoint, String path, @Nullable JsonNode body)
      throws IOException, InterruptedException {
    for (long pause = remainingPause(endpoint); pause > 0; pause = remainingPause(endpoint)) {
      Thread.sleep(pause);
    }
    HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(urls.get(endpoint) + path));
    if (!key.isEmpty()) {
      request.header("Authorization", "Bearer " + key);
    }
    if (body != null) {
      request
          .header("Content-Type", "application/json")
          .POST(HttpRequest.BodyPublishers.ofByteArray(ModelFiles.JSON.writeValueAsBytes(body)));
    }
    // A request's own timeout would end with the headers, and a server can stall after them.
    Future<HttpResponse<String>> pending =
        HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString(UTF_8));
    HttpResponse<String> response;
    try {
      response = pending.get(limits.timeout().toMillis(), TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      note(endpoint, true, 0);
      throw new IOException(
          "gave no reply in %d s (see server-timeout)".formatted(limits.timeout().toSeconds()));
    } catch (ExecutionException e) {
      note(endpoint, true, 0);
      throw new IOException(
          e.getCause() instanceof ConnectException
              ? "cannot be reached"
              : "broke off: " + quote(String.valueOf(e.getCause())));
    } finally {
      // Closes the connection, which is what makes a server stop generating.
      pending.cancel(true);
    }
    int status = response.statusCode();
    note(
        endpoint,
        status > 500,
        response.headers().firstValue("Retry-After").map(Endpoints::retryAfter).orElse(0L));
    return new Reply(urls.get(endpoint), status, response.body(), parse(response.body()));
  }

  private synchronized void note(int endpoint, boolean down, long retryAfter) {
    long now = System.currentTimeMillis();
    downUntil[endpoint] = down ? now + SHUNNED : 0;
    busyUntil[endpoint] =
        Math.max(busyUntil[endpoint], now + Math.min(retryAfter, LONGEST_RETRY_AFTER));
  }

  /** Milliseconds, from a number of seconds or a date. */
  static long retryAfter(String header) {
    if (header.matches("\\d+(\\.\\d+)?")) {
      return (long) (Double.parseDouble(header) * 1000);
    }
    try {
      Instant date = DateTimeFormatter.RFC_1123_DATE_TIME.parse(header, Instant::from);
      return Duration.between(Instant.now(), date).toMillis();
    } catch (DateTimeParseException e) {
      return 0;
    }
  }

  private static JsonNode parse(String text) {
    try {
      return ModelFiles.JSON.readTree(text);
    } catch (JsonProcessingException e) {
      return MissingNode.getInstance();
    }
  }

  /** Throws for a reply that is no success: an IOException if that may pass. */
  void requireSuccess(Reply reply) throws IOException {
    int status = reply.status();
    if (status == 200) {
      return;
    }
    String answered = "answered %d (%s)".formatted(status, quote(complaint(reply)));
    if (status == 408 || status == 409 || status == 429 || status >= 500) {
      throw new IOException(answered);
    }
    String advice =
        switch (status) {
          case 401, 403 ->
              key.isEmpty()
                  ? "Set %s, on the driver and on every executor.".formatted(KEY)
                  : "Check %s.".formatted(KEY);
          case 301, 302, 303, 307, 308 -> "Redirects are not followed. Give the final URL.";
          case 404, 405 -> "Check the model's name, and that the URL ends in /v1.";
          default -> "It does not take this request.";
        };
    throw new ModelException("%s %s. %s".formatted(reply.url(), answered, advice));
  }

  /** What an error reply says. SGLang and older vLLM put the message at the top. */
  static String complaint(Reply reply) {
    JsonNode message = reply.json().findPath("message");
    if (message.isTextual()) {
      return message.asText();
    }
    return reply.json().isMissingNode() ? reply.text() : reply.json().toString();
  }

  /** A server's words as one short line, without the key, which some of them repeat. */
  String quote(String text) {
    String hidden = key.isEmpty() ? text : text.replace(key, "***");
    return Ascii.truncate(hidden.replaceAll("[\\s\\p{Cc}]+", " ").strip(), 300, "...");
  }
}
