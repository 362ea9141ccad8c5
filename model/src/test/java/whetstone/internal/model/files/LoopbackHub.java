package whetstone.internal.model.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import com.google.common.util.concurrent.Uninterruptibles;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import whetstone.internal.model.Fixtures;
import whetstone.internal.storage.hub.HubSettings;

/** A hub that serves the qwen3 fixture, and its separate host of large files, both on loopback. */
final class LoopbackHub implements AutoCloseable {
  static final String COMMIT = "a".repeat(40);
  static final String OLDER = "b".repeat(40);
  static final Path MODEL = Fixtures.folder("qwen3");

  record Request(String host, String method, String path, String token, String range) {}

  final List<Request> requests = new CopyOnWriteArrayList<>();
  final List<String> notes = new CopyOnWriteArrayList<>();

  final Map<String, String> environment = new HashMap<>();
  Duration optionalRequestLimit = HubSettings.OF_PROCESS.optionalRequestLimit();
  volatile boolean gated;
  volatile boolean ignoresRanges;
  volatile boolean givesHashes = true;
  volatile boolean givesReasons = true;

  private final Map<String, Queue<HttpHandler>> faults = new ConcurrentHashMap<>();
  private final CountDownLatch closed = new CountDownLatch(1);
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer fileHost = start("files");
  private final HttpServer hub = start("hub");

  LoopbackHub(Path home) throws IOException {
    environment.put("HF_HOME", home.toString());
    environment.put("HF_ENDPOINT", address(hub) + "/");
  }

  /** A client such as a new process would have, whose waits last a microsecond for each second. */
  ModelDownloader client(String model) {
    return new ModelDownloader(
        model,
        new HubSettings(environment, notes::add, Duration.ofNanos(1000), optionalRequestLimit));
  }

  /** The seconds of each wait that a client has announced. */
  List<Long> waits() {
    return notes.stream()
        .filter(note -> note.contains("Trying again"))
        .map(note -> Long.valueOf(note.replaceAll(".* in (\\d+) s.", "$1")))
        .toList();
  }

  Path open(String model) throws IOException {
    return client(model).snapshot(config -> {}, ModelFiles.OPTIONAL, ModelFiles.Downloads.NONE);
  }

  /** The next requests of that method for that file get these answers, one each. */
  void fail(String method, String file, HttpHandler... answers) {
    faults.put(method + file, new ConcurrentLinkedQueue<>(Arrays.asList(answers)));
  }

  /** The {@code Range} of each download of a file. */
  List<String> ranges(String file) {
    return requests.stream()
        .filter(request -> request.method().equals("GET") && request.path().endsWith("/" + file))
        .filter(request -> request.host().equals("hub"))
        .map(Request::range)
        .toList();
  }

  static HttpHandler status(int status, String... headers) {
    return exchange -> {
      for (int i = 0; i < headers.length; i += 2) {
        exchange.getResponseHeaders().set(headers[i], headers[i + 1]);
      }
      exchange.sendResponseHeaders(status, -1);
    };
  }

  HttpHandler breaksAt(int end) {
    return exchange -> send(exchange, content(exchange), end);
  }

  HttpHandler stallsAt(int end) {
    return exchange -> {
      send(exchange, content(exchange), end);
      silent().handle(exchange);
    };
  }

  HttpHandler silent() {
    return exchange -> Uninterruptibles.awaitUninterruptibly(closed, Duration.ofMinutes(1));
  }

  HttpHandler damaged() {
    return exchange -> {
      byte[] content = content(exchange);
      content[content.length - 1] ^= 1;
      send(exchange, content, content.length);
    };
  }

  private HttpServer start(String host) throws IOException {
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.setExecutor(threads);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            answer(host, exchange);
          }
        });
    server.start();
    return server;
  }

  private void answer(String host, HttpExchange exchange) throws IOException {
    String method = exchange.getRequestMethod();
    String path = exchange.getRequestURI().getRawPath();
    String token = header(exchange, "Authorization");
    requests.add(new Request(host, method, path, token, header(exchange, "Range")));
    // This server is slow to answer on a connection that is kept open.
    exchange.getResponseHeaders().set("Connection", "close");
    Queue<HttpHandler> planned = faults.get(method + file(exchange).getFileName());
    HttpHandler fault = planned == null ? null : planned.poll();
    String revision = path.split("/", -1)[4];
    if (fault != null) {
      fault.handle(exchange);
    } else if (host.equals("files")) {
      // A file host's tag may look like a SHA-256 and be none.
      exchange.getResponseHeaders().set("ETag", '"' + "c".repeat(64) + '"');
      send(exchange, content(exchange), Integer.MAX_VALUE);
    } else if (gated && !token.equals("Bearer secret")) {
      status(401, "X-Error-Code", "GatedRepo").handle(exchange);
    } else if (revision.equals("unknown")) {
      status(404, "X-Error-Code", "RevisionNotFound").handle(exchange);
    } else if (!Files.exists(file(exchange))) {
      (givesReasons ? status(404, "X-Error-Code", "EntryNotFound") : status(404)).handle(exchange);
    } else {
      serve(exchange, revision.equals("main") || revision.equals(COMMIT) ? COMMIT : OLDER);
    }
  }

  @SuppressWarnings("deprecation")
  private void serve(HttpExchange exchange, String commit) throws IOException {
    byte[] content = content(exchange);
    Headers headers = exchange.getResponseHeaders();
    headers.set("X-Repo-Commit", commit);
    if (file(exchange).toString().endsWith(".safetensors")) {
      if (givesHashes) {
        headers.set("X-Linked-Etag", "\"" + Hashing.sha256().hashBytes(content) + "\"");
        headers.set("X-Linked-Size", String.valueOf(content.length));
      }
      status(302, "Location", address(fileHost) + exchange.getRequestURI()).handle(exchange);
    } else {
      byte[] object = Bytes.concat(("blob " + content.length + "\0").getBytes(UTF_8), content);
      headers.set("ETag", givesHashes ? "W/\"" + Hashing.sha1().hashBytes(object) + "\"" : "../x");
      send(exchange, content, content.length);
    }
  }

  private void send(HttpExchange exchange, byte[] content, int end) throws IOException {
    if (exchange.getRequestMethod().equals("HEAD")) {
      status(200, "Content-Length", String.valueOf(content.length)).handle(exchange);
      return;
    }
    String range = ignoresRanges ? "" : header(exchange, "Range");
    int from = range.isEmpty() ? 0 : Integer.parseInt(range.replaceAll("\\D", ""));
    if (from > 0) {
      exchange
          .getResponseHeaders()
          .set(
              "Content-Range", "bytes " + from + "-" + (content.length - 1) + "/" + content.length);
    }
    exchange.sendResponseHeaders(from > 0 ? 206 : 200, content.length - from);
    exchange.getResponseBody().write(content, from, Math.min(end, content.length) - from);
    exchange.getResponseBody().flush();
  }

  private static Path file(HttpExchange exchange) {
    return MODEL.resolve(Path.of(exchange.getRequestURI().getPath()).getFileName());
  }

  private static byte[] content(HttpExchange exchange) throws IOException {
    return Files.readAllBytes(file(exchange));
  }

  private static String header(HttpExchange exchange, String name) {
    return exchange.getRequestHeaders().getOrDefault(name, List.of("")).get(0);
  }

  private static String address(HttpServer server) {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  @Override
  public void close() {
    closed.countDown();
    hub.stop(0);
    fileHost.stop(0);
    threads.shutdown();
  }
}
