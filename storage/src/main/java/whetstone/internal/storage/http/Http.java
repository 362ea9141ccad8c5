package whetstone.internal.storage.http;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeException;
import dev.failsafe.RetryPolicyBuilder;
import java.io.IOException;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import okhttp3.ConnectionPool;
import okhttp3.Interceptor;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;
import okhttp3.Response;
import org.apache.commons.io.function.IOSupplier;

/** The process's one HTTP client, with the time limits and retries that its users share. */
public final class Http {
  private static final String RETRY_AFTER = "Retry-After";

  /** With HTTP/1.1 a cancelled request closes its connection, which stops a server's work on it. */
  private static final OkHttpClient CLIENT =
      new OkHttpClient.Builder()
          .protocols(List.of(Protocol.HTTP_1_1))
          .connectionPool(new ConnectionPool(256, 5, TimeUnit.MINUTES))
          .addNetworkInterceptor(Http::parseRetryAfter)
          .build();

  private static final ExecutorService THREADS =
      Executors.newCachedThreadPool(
          new ThreadFactoryBuilder().setDaemon(true).setNameFormat("whetstone-http-%d").build());

  private Http() {}

  /** Starts a client with options of its own, which shares the process's connections. */
  public static OkHttpClient.Builder client() {
    return CLIENT.newBuilder();
  }

  /**
   * Repeats {@code attempt} as {@code policy} says, for as long as it throws an IOException.
   *
   * @throws IOException the last failure, when the policy gives up
   */
  public static <T> T retry(RetryPolicyBuilder<T> policy, IOSupplier<T> attempt)
      throws IOException {
    try {
      return Failsafe.with(policy.handle(IOException.class).build()).get(attempt::get);
    } catch (FailsafeException e) {
      if (e.getCause() instanceof IOException failure) {
        throw failure;
      }
      throw interrupted();
    }
  }

  /**
   * Waits at most {@code limit} for a request, its name lookup, redirects and body included. The
   * request runs on another thread, since no interrupt can end a read from a socket.
   */
  public static <T> T within(Duration limit, IOSupplier<T> request)
      throws IOException, TimeoutException {
    try {
      return THREADS.submit(request::get).get(limit.toMillis(), TimeUnit.MILLISECONDS);
    } catch (ExecutionException e) {
      Throwable failure = requireNonNull(e.getCause());
      Throwables.throwIfUnchecked(failure);
      throw (IOException) failure;
    } catch (InterruptedException e) {
      throw interrupted();
    }
  }

  /** Restores the thread's interrupt, and returns the exception that ends its request. */
  public static CancellationException interrupted() {
    Thread.currentThread().interrupt();
    return new CancellationException("The request was interrupted.");
  }

  /** Whether the failure came before any connection was made. */
  public static boolean isUnreachable(Throwable failure) {
    return failure instanceof UnknownHostException || failure instanceof ConnectException;
  }

  /** How long the server asks its clients to wait; zero if it does not say. */
  public static Duration retryAfter(Response response) {
    return Duration.parse(response.header(RETRY_AFTER, "PT0S"));
  }

  /** Reads a {@code Retry-After} header, which is a number of seconds or a date. */
  public static Duration retryAfter(String header) {
    if (header.matches("\\d+(\\.\\d+)?")) {
      return Duration.ofMillis((long) (Double.parseDouble(header) * 1000));
    }
    try {
      Instant date = DateTimeFormatter.RFC_1123_DATE_TIME.parse(header, Instant::from);
      return Duration.between(Instant.now(), date);
    } catch (DateTimeParseException e) {
      return Duration.ZERO;
    }
  }

  /**
   * Rewrites {@code Retry-After} as an ISO duration. OkHttp would otherwise repeat some requests by
   * itself, uncounted, and throw on a number too large for an int.
   */
  private static Response parseRetryAfter(Interceptor.Chain chain) throws IOException {
    Response response = chain.proceed(chain.request());
    Duration wait = retryAfter(response.header(RETRY_AFTER, ""));
    return response.newBuilder().header(RETRY_AFTER, wait.toString()).build();
  }
}
