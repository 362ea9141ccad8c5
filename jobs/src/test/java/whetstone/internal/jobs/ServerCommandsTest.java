package whetstone.internal.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.core.Json;
import whetstone.internal.jobs.spark.runtime.EngineSettings;
import whetstone.internal.jobs.spark.runtime.ModelHandle;
import whetstone.internal.jobs.spark.runtime.SharedSpark;

/** Commands on a model that a server runs. */
@ExtendWith(SharedSpark.class)
class ServerCommandsTest {
  @TempDir Path folder;
  private final AtomicInteger completions = new AtomicInteger();
  private volatile int status = 200;
  private volatile String content = "\\boxed{4}";
  private HttpServer server;

  @BeforeEach
  void serve() throws IOException {
    server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.createContext(
        "/",
        call -> {
          boolean listing = call.getRequestMethod().equals("GET");
          completions.addAndGet(listing ? 0 : 1);
          byte[] body =
              """
              {"data": [{"id": "m"}], "usage": {"completion_tokens": 9},
               "choices": [{"finish_reason": "stop", "message": {"reasoning": "\\\\boxed{5}", "content": %s}}]}
              """
                  .formatted(Json.tree(content))
                  .getBytes(UTF_8);
          call.sendResponseHeaders(listing ? 200 : status, body.length);
          call.getResponseBody().write(body);
          call.close();
        });
    server.start();
  }

  @AfterEach
  void stop() {
    server.stop(0);
  }

  private String model(String path) {
    return "m@http://127.0.0.1:%d%s".formatted(server.getAddress().getPort(), path);
  }

  private Path write(String name, String... rows) throws IOException {
    return Files.writeString(
        folder.resolve(name + ".csv"), "question,answer\n" + String.join("\n", rows));
  }

  private Path ingest(String... rows) throws IOException {
    Outcome.succeed("ingest", write("sums", rows), "--out", folder.resolve("in"));
    return folder.resolve("in");
  }

  @Test
  void aServersModelIsRefusedForTrainingBeforeAnyWork() throws IOException {
    Path recipe =
        Files.writeString(
            folder.resolve("r.conf"),
            "sources = [{ generate = lists, count = 20 }], held-out.size = 2, stages = [{ name = a, train.steps = 1 }]");
    Outcome.of("run", recipe, "--set", "model=" + model("/v1"), "--out", folder.resolve("run"))
        .assertRefused("cannot be trained");
    assertThat(folder.resolve("run")).doesNotExist();
  }

  @Test
  void anOutageScoresNothingAndTheRerunScoresOnlyConclusions() throws IOException {
    Path in = ingest("What is 2+2?,4", "What is 2+3?,5");
    Path out = folder.resolve("out");
    status = 503;
    Outcome failed =
        Outcome.of("estimate", in, "--model", model("/v1"), "--out", out, "--server-retries", 0);
    assertThat(failed.status()).isEqualTo(1);
    assertThat(failed.err())
        .contains("whetstone: Gave up on the server after 1 attempt")
        .doesNotContain("\tat ");
    assertThat(out.resolve("manifest.json")).doesNotExist();

    status = 200;
    Outcome.succeed("estimate", in, "--model", model("/v1"), "--out", out);
    assertThat(Outcome.kept(out))
        .map(row -> row.get("passes") + "/" + row.get("rollouts"))
        .containsExactly("8/8", "0/8");

    completions.set(0);
    assertThat(Outcome.succeed("estimate", in, "--model", model("/moved/v1"), "--out", out).err())
        .contains("up to date");
    assertThat(completions).hasValue(0);

    for (List<String> wrong :
        List.of(
            List.of("--device", "tpu"),
            List.of("--server-concurrency", "0"),
            List.of("--cache-mb", "8G"))) {
      Outcome.of("eval", in, "--model", model("/v1"), wrong.get(0), wrong.get(1))
          .assertRefused(wrong.get(0), wrong.get(1));
    }
  }

  @Test
  void aServersModelCannotBeTrained() {
    assertThatThrownBy(new ModelHandle(model("/v1"), "", EngineSettings.DEFAULT)::trainable)
        .hasMessageContaining("cannot be trained");
  }

  @Test
  @EnabledIfEnvironmentVariable(
      named = "WHETSTONE_PYTHON",
      matches = ".+",
      disabledReason = "downloads a model")
  void aServerJudgesRewordings() throws IOException {
    Path benchmark =
        write(
            "test",
            "A baker bakes 24 loaves every morning and sells them in town. A school buys 9 of them. How many loaves are left?,15");
    Path in =
        ingest(
            "Each dawn a baker makes 24 loaves to sell in town. A school buys nine. What number of loaves remains?,15");
    Function<String, Outcome> decontam =
        path ->
            Outcome.succeed(
                "decontam",
                in,
                "--benchmark",
                benchmark,
                "--out",
                folder.resolve("out"),
                "--embedding-model",
                "sentence-transformers/all-MiniLM-L6-v2",
                "--judge-model",
                model(path));
    content = "No.";
    decontam.apply("/v1");
    assertThat(Outcome.kept(folder.resolve("out"))).hasSize(1);
    assertThat(decontam.apply("/moved/v1").err()).contains("up to date");
    assertThat(completions).hasValue(1);
  }
}
