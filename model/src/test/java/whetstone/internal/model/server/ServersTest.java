package whetstone.internal.model.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static whetstone.internal.model.server.StubServer.choice;
import static whetstone.internal.model.server.StubServer.error;
import static whetstone.internal.model.server.StubServer.says;

import com.google.common.base.Throwables;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.model.Fixtures;
import whetstone.internal.model.ModelException;
import whetstone.internal.model.Policy;
import whetstone.internal.model.Rollout;
import whetstone.internal.model.SamplingParams;
import whetstone.internal.model.ServerLimits;
import whetstone.internal.storage.http.Http;

/** Reaching servers, and outlasting their failures. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ServersTest {
  private static final String KEY = "sk-not-for-logs";
  private static final ServerLimits LIMITS = limits(3, 30_000, 6);

  private final List<StubServer> started = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();

  private static ServerLimits limits(int concurrency, long timeout, int retries) {
    return new ServerLimits(concurrency, Duration.ofMillis(timeout), retries, Duration.ofMillis(2));
  }

  private StubServer serve(StubServer.Behaviour behaviour) throws IOException {
    started.add(new StubServer(behaviour));
    return started.get(started.size() - 1);
  }

  @AfterEach
  void stop() {
    started.forEach(StubServer::close);
  }

  private static CompletableFuture<List<Rollout>> ask(
      String urls, ServerLimits limits, int rollouts) {
    return new ServerPolicyProvider(KEY + "\n")
        .policy("m@" + urls, limits)
        .generate(
            List.of(Fixtures.request("Q", LongStream.range(0, rollouts).toArray())),
            new SamplingParams(9, 1, 1))
        .get(0);
  }

  private String check(String model) {
    return new ServerPolicyProvider(KEY).check(model, LIMITS, warnings::add);
  }

  @Test
  void nothingButACompletionIsEverARollout() throws IOException {
    StubServer server =
        serve(
            (request, number) ->
                switch (number) {
                  case 0 -> error(503, "Loading model");
                  case 1 -> null;
                  case 2 -> new StubServer.Reply(200, "<html>Welcome</html>");
                  case 3 -> choice("'finish_reason': 'abort', 'message': {'content': 'half'}");
                  case 4 -> new StubServer.Reply(200, "{'choices': []}");
                  case 5 -> error(429, "Slow down");
                  default -> says("4");
                });
    assertThat(ask(server.url(), LIMITS, 1).join()).map(Rollout::text).containsExactly("4");
    assertThat(server.requests).hasSize(7).containsOnly(server.requests.get(0));
  }

  @Test
  void aFailureThatOutlastsTheRetriesIsAnError() throws IOException {
    StubServer server = serve((request, number) -> error(500, "CUDA out of memory"));
    long start = System.nanoTime();
    assertThatThrownBy(ask(server.url(), LIMITS, 1)::join)
        .hasCauseInstanceOf(ServerException.class)
        .hasMessageContaining("7 attempts: " + server.url() + " answered 500 (CUDA out of memory)");
    assertThat(server.requests).hasSize(7);
    assertThat(Duration.ofNanos(System.nanoTime() - start).toMillis())
        .isGreaterThanOrEqualTo(2 + 4 + 8 + 16 + 32 + 64);
  }

  @Test
  void retryAfterIsWaitedOut() throws IOException {
    long[] times = new long[2];
    StubServer server =
        serve(
            (request, number) -> {
              times[number] = System.currentTimeMillis();
              return number == 0 ? error(429, "Busy", "Retry-After", "0.3") : says("4");
            });
    ask(server.url(), LIMITS, 1).join();
    assertThat(times[1] - times[0]).isGreaterThanOrEqualTo(300);
    assertThat(Http.retryAfter("1")).hasSeconds(1);
    String date =
        DateTimeFormatter.RFC_1123_DATE_TIME.format(
            ZonedDateTime.now(ZoneOffset.UTC).plusMinutes(2));
    assertThat(Http.retryAfter(date).toMillis()).isBetween(60_000L, 120_000L);
    assertThat(Http.retryAfter("soon")).isZero();
  }

  @Test
  void aReplyThatStallsAfterItsHeadersRunsOutOfTime() throws IOException {
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
      var result = ask("http://127.0.0.1:" + server.getLocalPort(), limits(1, 1000, 0), 1);
      try (Socket call = server.accept()) {
        call.getOutputStream()
            .write(
                "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{".getBytes(StandardCharsets.UTF_8));
        assertThatThrownBy(result::join).hasMessageContaining("gave no reply in 1 s");
      }
    }
  }

  @Test
  void cancellingHangsUpAndDropsWhatWaits() throws IOException {
    try (ServerSocket server = new ServerSocket(0, 9, InetAddress.getByName("127.0.0.1"))) {
      var result = ask("http://127.0.0.1:" + server.getLocalPort(), limits(1, 600_000, 6), 5);
      try (Socket call = server.accept()) {
        assertThat(call.getInputStream().read()).isEqualTo('P');
        result.cancel(false);
        // Returns only once the client has closed the connection.
        call.getInputStream().readAllBytes();
      }
      server.setSoTimeout(200);
      assertThatThrownBy(server::accept).isInstanceOf(SocketTimeoutException.class);
    }
  }

  @Test
  void allTasksShareOneBound() throws IOException {
    AtomicInteger now = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();
    CountDownLatch full = new CountDownLatch(3);
    StubServer server =
        serve(
            (request, number) -> {
              most.accumulateAndGet(now.incrementAndGet(), Math::max);
              full.countDown();
              full.await();
              Thread.sleep(10);
              now.decrementAndGet();
              return says("4");
            });
    LongStream.range(0, 4)
        .mapToObj(task -> ask(server.url(), LIMITS, 5))
        .toList()
        .forEach(CompletableFuture::join);
    assertThat(server.requests).hasSize(20);
    assertThat(most).hasValue(3);
  }

  @Test
  void endpointsShareTheWorkAndOneThatIsDownIsLeftAlone() throws IOException {
    CountDownLatch both = new CountDownLatch(2);
    StubServer.Behaviour healthy =
        (request, number) -> {
          if (number == 0) {
            both.countDown();
          }
          both.await();
          return says(request.get("seed"));
        };
    StubServer down = serve((request, number) -> error(503, "Loading model"));
    String urls = String.join(",", down.url(), serve(healthy).url(), serve(healthy).url());
    assertThat(ask(urls, limits(3, 30_000, 1), 20).join())
        .map(rollout -> Long.parseLong(rollout.text()))
        .isEqualTo(LongStream.range(0, 20).boxed().toList());
    assertThat(down.requests).hasSizeBetween(1, 3);
  }

  @Test
  void theKeyGoesToTheServerAndNowhereElse() throws IOException {
    StubServer elsewhere = serve((request, number) -> says("4"));
    StubServer server =
        serve(
            (request, number) ->
                number == 0
                    ? error(401, "Incorrect key: " + KEY)
                    : error(307, "Moved", "Location", elsewhere.url() + "/chat/completions"));
    assertThatThrownBy(ask(server.url(), LIMITS, 1)::join)
        .hasMessageContaining("Check OPENAI_API_KEY")
        .satisfies(e -> assertThat(Throwables.getStackTraceAsString(e)).doesNotContain(KEY));
    assertThatThrownBy(ask(server.url(), LIMITS, 1)::join).hasMessageContaining("Redirects");
    assertThat(server.authorizations).containsExactly("Bearer " + KEY, "Bearer " + KEY);
    assertThat(elsewhere.requests).isEmpty();
    assertThatThrownBy(
            () ->
                new ServerPolicyProvider(KEY + "\nmore")
                    .check("m@" + server.url(), LIMITS, warnings::add))
        .isInstanceOf(ModelException.class)
        .hasMessageNotContaining(KEY);
  }

  @Test
  void aFingerprintIsOfTheModelAndNotOfItsEndpoints() throws IOException {
    StubServer one = serve((request, number) -> says("4"));
    StubServer other = serve((request, number) -> says("4"));
    String fingerprint = check("m@" + one.url());
    assertThat(check("m@%s, %s/".formatted(other.url(), one.url()))).isEqualTo(fingerprint);
    assertThat(one.requests).isEmpty();

    // Like llama.cpp, it answers to any name.
    other.listed = "retrained.gguf";
    assertThat(check("m@" + other.url())).isNotEqualTo(fingerprint);
    assertThatThrownBy(() -> check("m@%s,%s".formatted(one.url(), other.url())))
        .hasMessageContaining("different models");

    other.close();
    assertThat(check("m@%s,%s".formatted(other.url(), one.url()))).isEqualTo(fingerprint);
    assertThat(warnings).singleElement().asString().startsWith(other.url());
    assertThatThrownBy(() -> check("m@" + other.url()))
        .isExactlyInstanceOf(ModelException.class)
        .hasMessageContaining("Start the server");
  }

  @Test
  void aWrongNameOrPathIsRefusedByTheCheck() throws IOException {
    StubServer server = serve((request, number) -> error(404, "No such model"));
    assertThatThrownBy(() -> check("typo@" + server.url()))
        .hasMessageContainingAll("No such model", "It serves m.");
    assertThatThrownBy(() -> check("m@" + server.url().replace("/v1", "/api")))
        .hasMessageContaining("ends in /v1");
  }

  @ParameterizedTest
  @CsvSource({
    "org/m@v2@http://127.0.0.1:1/v1/, org/m@v2, http://127.0.0.1:1/v1",
    "m@https://127.0.0.1, m, https://127.0.0.1/v1",
    "m@http://[::1]:1/api/v1/chat/completions, m, http://[::1]:1/api/v1"
  })
  void addressesAreReadAsPeopleTypeThem(String typed, String name, String url) {
    assertThat(ServerAddress.parse(typed)).isEqualTo(new ServerAddress(name, List.of(url)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "http://127.0.0.1:1/v1",
        "@http://127.0.0.1:1/v1",
        "m@127.0.0.1:1/v1",
        "m@ftp://127.0.0.1/v1",
        "m@http://",
        "m@http://127.0.0.1:99999/v1",
        "m@http://127.0.0.1:1/v1,127.0.0.1:2",
        "m@http://me:" + KEY + "@127.0.0.1:1/v1",
        "m@http://127.0.0.1:1/v1?key=" + KEY
      })
  void aMistakenAddressIsRefusedAndNotRepeated(String typed) {
    assertThat(Policy.Kind.of(typed)).isPresent();
    assertThatThrownBy(() -> ServerAddress.parse(typed))
        .isInstanceOf(ModelException.class)
        .hasMessageNotContaining(KEY);
  }

  @ParameterizedTest
  @ValueSource(strings = {"org/model", "runs/me@work/checkpoint", "/models/step@100"})
  void foldersAndHubNamesAreNoServers(String name) {
    assertThat(Policy.Kind.of(name)).isEmpty();
  }
}
