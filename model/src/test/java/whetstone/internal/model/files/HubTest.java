package whetstone.internal.model.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.model.Fixtures;
import whetstone.internal.model.ModelException;

/** A hub and its separate file host, both on loopback. */
class HubTest {
  private static final String COMMIT = "a".repeat(40);

  @TempDir Path home;
  private final List<String> tokensAtFileHost = new CopyOnWriteArrayList<>();
  private HttpServer hub;
  private HttpServer fileHost;

  @BeforeEach
  void start() throws IOException {
    fileHost = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    fileHost.createContext(
        "/",
        exchange -> {
          tokensAtFileHost.add(
              String.valueOf(exchange.getRequestHeaders().getFirst("Authorization")));
          serve(exchange);
        });
    hub = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    hub.createContext(
        "/owner/model/resolve/",
        exchange -> {
          exchange.getResponseHeaders().add("X-Repo-Commit", COMMIT);
          if (!"Bearer secret".equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
            reply(exchange, 401);
          } else if (exchange.getRequestURI().getPath().endsWith(".safetensors")) {
            exchange
                .getResponseHeaders()
                .add("Location", address(fileHost) + exchange.getRequestURI());
            reply(exchange, 302);
          } else {
            serve(exchange);
          }
        });
    fileHost.start();
    hub.start();
  }

  @AfterEach
  void stop() {
    hub.stop(0);
    fileHost.stop(0);
  }

  @Test
  void downloadsShardsOnceAndKeepsTheTokenFromTheFileHost() throws IOException {
    Path snapshot = client("secret").snapshot("owner/model", config -> {}, ModelFiles.OPTIONAL);
    assertThat(snapshot).isEqualTo(home.resolve("hub/models--owner--model/snapshots/" + COMMIT));
    assertThat(ModelFiles.open(snapshot.toString()).fingerprint())
        .isEqualTo(ModelFiles.open(Fixtures.folder("qwen3").toString()).fingerprint());
    assertThat(tokensAtFileHost).hasSizeGreaterThan(2).containsOnly("null");
    // Any request would now be refused.
    assertThat(client("").snapshot("owner/model", config -> {}, ModelFiles.OPTIONAL))
        .isEqualTo(snapshot);
  }

  @Test
  void aRefusalNamesTheToken() {
    assertThatThrownBy(() -> client("").snapshot("owner/model", config -> {}, ModelFiles.OPTIONAL))
        .isInstanceOf(ModelException.class)
        .hasMessageContainingAll("401", "HF_TOKEN");
  }

  private Hub client(String token) {
    return new Hub(
        Map.of("HF_HOME", home.toString(), "HF_ENDPOINT", address(hub) + "/", "HF_TOKEN", token),
        (file, bytes, total) -> {});
  }

  private static String address(HttpServer server) {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  private static void serve(HttpExchange exchange) throws IOException {
    Path file =
        Fixtures.folder("qwen3").resolve(Path.of(exchange.getRequestURI().getPath()).getFileName());
    if (!Files.exists(file) || exchange.getRequestMethod().equals("HEAD")) {
      reply(exchange, Files.exists(file) ? 200 : 404);
      return;
    }
    exchange.sendResponseHeaders(200, Files.size(file));
    try (OutputStream body = exchange.getResponseBody()) {
      Files.copy(file, body);
    }
  }

  private static void reply(HttpExchange exchange, int status) throws IOException {
    exchange.sendResponseHeaders(status, -1);
    exchange.close();
  }
}
