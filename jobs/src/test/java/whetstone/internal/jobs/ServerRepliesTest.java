package whetstone.internal.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.util.concurrent.Uninterruptibles;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.core.Json;
import whetstone.internal.jobs.cli.Cli;
import whetstone.internal.jobs.spark.runtime.SharedSpark;
import whetstone.internal.report.rollouts.EstimateWarnings;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.fs.Location;

/** Refusals, empty replies and sources with no pass. A word in each prompt picks the reply. */
class ServerRepliesTest {
  private static final String HEARTBEAT = "spark.executor.heartbeatInterval";
  private static final SharedSpark SPARK = new SharedSpark();

  @TempDir Path folder;
  private final CountDownLatch warned = new CountDownLatch(1);
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Object> files = new ArrayList<>();
  private HttpServer server;

  @BeforeAll
  static void startSpark() {
    System.setProperty(HEARTBEAT, "300ms");
    try {
      SPARK.beforeAll(null);
    } finally {
      System.clearProperty(HEARTBEAT);
    }
  }

  @AfterAll
  static void stopSpark() {
    SPARK.afterAll(null);
  }

  @BeforeEach
  void serve() throws IOException {
    server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.setExecutor(threads);
    server.createContext(
        "/",
        call -> {
          String request = new String(call.getRequestBody().readAllBytes(), UTF_8);
          if (request.contains("Late")) {
            Uninterruptibles.awaitUninterruptibly(warned, 30, SECONDS);
          }
          byte[] body = Json.tree(reply(request)).toString().getBytes(UTF_8);
          call.getResponseHeaders().set("Connection", "close");
          call.sendResponseHeaders(request.contains("Banned") ? 400 : 200, body.length);
          call.getResponseBody().write(body);
          call.close();
        });
    server.start();
  }

  private static Map<String, Object> reply(String request) {
    if (request.contains("Banned")) {
      return Map.of("error", Map.of("message", "Against the rules."));
    }
    return Map.of(
        "data", List.of(Map.of("id", "m")),
        "choices",
            List.of(
                Map.of(
                    "finish_reason",
                    request.contains("Filtered") ? "content_filter" : "stop",
                    "message",
                    Map.of("content", request.contains("Silent") ? "\n" : "\\boxed{4}"))));
  }

  @AfterEach
  void stop() {
    warned.countDown();
    server.stop(0);
    threads.shutdown();
  }

  private void source(String name, int size, IntFunction<String> word, int answer)
      throws IOException {
    String rows =
        IntStream.range(0, size)
            .mapToObj(row -> "%s %s sum %d.,%d\n".formatted(word.apply(row), name, row, answer))
            .collect(joining());
    files.add(Files.writeString(folder.resolve(name + ".csv"), "question,answer\n" + rows));
  }

  private void ingest() {
    files.add(0, "ingest");
    files.addAll(List.of("--out", folder.resolve("in")));
    Outcome.succeed(files.toArray());
  }

  private String[] command(String name, int rollouts) {
    List<Object> line =
        new ArrayList<>(
            List.of(
                name,
                folder.resolve("in"),
                "--json",
                "--rollouts",
                rollouts,
                "--model",
                "m@http://127.0.0.1:%d/v1".formatted(server.getAddress().getPort())));
    if (name.equals("estimate")) {
      line.addAll(List.of("--out", folder.resolve("out")));
    }
    return line.stream().map(Object::toString).toArray(String[]::new);
  }

  private Outcome run(String name, int rollouts) {
    return Outcome.of((Object[]) command(name, rollouts));
  }

  @Test
  void aRefusedProblemIsUnmeasuredAndNamed() throws IOException {
    source("a", 44, row -> List.of("Plain", "Banned", "Plain", "Filtered").get(row % 4), 4);
    ingest();
    // The second run asks for nothing but the refused prompts, and must not see a streak in them.
    for (int rollouts : new int[] {2, 1}) {
      Outcome outcome = run("estimate", rollouts);
      assertThat(outcome.status()).as(outcome.err()).isZero();
      List<JsonNode> rows = Outcome.kept(folder.resolve("out"));
      assertThat(rows)
          .map(row -> row.get("pass_rate").asText())
          .startsWith("1.0", "null", "1.0", "null");
      JsonNode refused = outcome.json().at("/refused/first");
      assertThat(refused)
          .hasSize(22)
          .filteredOn(one -> one.get("id").equals(rows.get(1).get("id")))
          .singleElement()
          .asString()
          .contains("answered 400 (Against the rules.)");
      assertThat(outcome.err())
          .contains("refused 22 of the problems", refused.at("/0/id").asText());
    }
    Outcome evaluated = run("eval", 1);
    assertThat(evaluated.json().get("pass_at_1").asDouble()).isEqualTo(1);
    assertThat(evaluated.err()).contains("refused 22 of the problems");
  }

  @Test
  void manyRefusalsInARowStopTheRun() throws IOException {
    source("a", 22, row -> row == 0 ? "Plain" : "Banned", 4);
    ingest();
    assertThat(run("estimate", 1).err())
        .contains("refused 20 problems in a row", "Against the rules.");
    assertThat(folder.resolve("out/manifest.json")).doesNotExist();
  }

  @Test
  void aRunThatMeasuresNothingFails() throws IOException {
    source("a", 2, row -> "Filtered", 4);
    ingest();
    for (String name : List.of("estimate", "eval")) {
      run(name, 1).assertRefused("refused every problem", "content_filter");
    }
  }

  @Test
  void emptyRepliesDrawAWarningEvenFromTheStore() throws IOException {
    source("a", 2, row -> "Silent", 4);
    ingest();
    for (int rollouts : new int[] {2, 1}) {
      assertThat(run("estimate", rollouts).err()).contains("a.csv has only empty replies");
    }
    assertThat(run("eval", 1).err()).contains("Every reply was empty");
  }

  @Test
  void aSourceWithNoPassIsReportedWhileOthersAreGenerated() throws IOException {
    source("off", 32, row -> "Plain", 400);
    source("fine", 2, row -> "Late", 4);
    ingest();
    ByteArrayOutputStream err =
        new ByteArrayOutputStream() {
          @Override
          public void flush() {
            if (toString(UTF_8).contains("no pass so far")) {
              warned.countDown();
            }
          }
        };
    Cli.execute(
        new PrintStream(new ByteArrayOutputStream(), true, UTF_8),
        new PrintStream(err, true, UTF_8),
        command("estimate", 2));
    String beside = "\"4\" (2 of 2) where the reference is \"400\"";
    assertThat(err.toString(UTF_8).lines().filter(line -> line.contains("so far")))
        .singleElement()
        .asString()
        .contains("off.csv has no pass so far (64 rollouts on 32 problems)", beside);
    assertThat(new EstimateWarnings(Dataset.open(Location.of(folder + "/out"))).list(null))
        .singleElement()
        .asString()
        .contains("off.csv has no pass in", beside);
  }
}
