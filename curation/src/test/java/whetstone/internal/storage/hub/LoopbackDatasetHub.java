package whetstone.internal.storage.hub;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Json;

/**
 * The hub's API for one dataset, {@code acme/sums}, with a second host for its large files. {@link
 * HubFileSystemTest} has {@code huggingface_hub} read it.
 */
final class LoopbackDatasetHub implements AutoCloseable {
  static final String TOKEN = "hf_loopback";
  private static final int PAGE = 2;
  private static final Pattern ROUTE =
      Pattern.compile("(/api)?/datasets/([^/]+/[^/]+)(?:/(revision|tree|resolve)/([^/]+)/?(.*))?");

  /** Each as {@code HOST PATH AUTHORIZATION RANGE}. */
  final List<String> requests = new CopyOnWriteArrayList<>();

  /** What goes wrong with the next responses: a status, or for a file cut, whole, none or flip. */
  final Queue<String> faults = new ConcurrentLinkedQueue<>();

  volatile boolean gated;

  private final Map<String, String> revisions = new ConcurrentHashMap<>();
  private final Map<String, SortedMap<String, byte[]>> commits = new ConcurrentHashMap<>();
  private final Map<String, byte[]> blobs = new ConcurrentHashMap<>();
  private final HttpServer api = listen();
  private final HttpServer files = listen();

  LoopbackDatasetHub() throws IOException {
    api.createContext("/", exchange -> serve("api", exchange));
    files.createContext("/", exchange -> serve("files", exchange));
    api.start();
    files.start();
  }

  private static HttpServer listen() throws IOException {
    return HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
  }

  String endpoint() {
    return address(api);
  }

  private static String address(HttpServer server) {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  /** Points a revision at a new commit of these files, and returns that. */
  String commit(String revision, Map<String, byte[]> content) {
    String commit = Hashes.hex(commits.size()) + "00000000";
    commits.put(commit, new TreeMap<>(content));
    revisions.put(revision, commit);
    content.forEach((path, bytes) -> blobs.put(hash(path, bytes), bytes));
    return commit;
  }

  private void serve(String host, HttpExchange exchange) throws IOException {
    try (exchange) {
      String path = exchange.getRequestURI().getRawPath();
      String key = exchange.getRequestHeaders().getFirst("Authorization");
      requests.add(
          String.join(" ", host, path, key, exchange.getRequestHeaders().getFirst("Range")));
      // This server is slow to answer on a connection that is kept open.
      exchange.getResponseHeaders().set("Connection", "close");
      Matcher route = ROUTE.matcher(path);
      if (String.valueOf(faults.peek()).matches("\\d+")) {
        exchange.getResponseHeaders().set("RateLimit", "\"api\";r=0;t=55");
        exchange.sendResponseHeaders(Integer.parseInt(faults.remove()), -1);
      } else if (host.equals("files")) {
        file(exchange, blobs.get(path.substring(1)));
      } else if (!route.matches()) {
        exchange.sendResponseHeaders(404, -1);
      } else if (route.group(2).equals("sums/old-name")) {
        redirect(
            exchange,
            307,
            exchange.getRequestURI().toString().replace("sums/old-name", "acme/sums"));
      } else {
        route(exchange, route, ("Bearer " + TOKEN).equals(key));
      }
    }
  }

  private void route(HttpExchange exchange, Matcher route, boolean known) throws IOException {
    String revision = route.group(4) == null ? "main" : decode(route.group(4));
    String commit = revisions.getOrDefault(revision, revision);
    if (!route.group(2).equals("acme/sums")) {
      refuse(exchange, known ? 404 : 401, "RepoNotFound");
    } else if (!commits.containsKey(commit)) {
      refuse(exchange, 404, "RevisionNotFound");
    } else if ("tree".equals(route.group(3))) {
      tree(exchange, commits.get(commit), decode(route.group(5)));
    } else if (route.group(1) != null) {
      send(
          exchange,
          200,
          Json.object().put("id", "acme/sums").put("sha", commit).toString().getBytes(UTF_8));
    } else if (gated && !known) {
      refuse(exchange, 401, "GatedRepo");
    } else {
      resolve(exchange, commit, decode(route.group(5)));
    }
  }

  private void tree(HttpExchange exchange, Map<String, byte[]> content, String folder)
      throws IOException {
    String query = String.valueOf(exchange.getRequestURI().getQuery());
    String prefix = folder.isEmpty() ? "" : folder + "/";
    SortedMap<String, ObjectNode> entries = new TreeMap<>();
    content.forEach(
        (path, bytes) -> {
          if (path.startsWith(prefix)) {
            entries.put(path, entry(path, bytes));
            for (int end = path.lastIndexOf('/');
                end > prefix.length();
                end = path.lastIndexOf('/', end - 1)) {
              String above = path.substring(0, end);
              entries.put(
                  above,
                  Json.object()
                      .put("type", "directory")
                      .put("oid", "0".repeat(40))
                      .put("size", 0)
                      .put("path", above));
            }
          }
        });
    if (!query.matches("(?i).*recursive=true.*")) {
      entries.keySet().removeIf(path -> path.indexOf('/', prefix.length()) >= 0);
    }
    if (entries.isEmpty()) {
      refuse(exchange, 404, "EntryNotFound");
      return;
    }
    int cursor =
        query.contains("cursor=") ? Integer.parseInt(query.replaceAll(".*cursor=", "")) : 0;
    if (cursor + PAGE < entries.size()) {
      exchange
          .getResponseHeaders()
          .set(
              "Link",
              "<%s%s?%s&cursor=%d>; rel=\"next\""
                  .formatted(
                      endpoint(), exchange.getRequestURI().getRawPath(), query, cursor + PAGE));
    }
    ArrayNode page = Json.MAPPER.createArrayNode();
    entries.values().stream().skip(cursor).limit(PAGE).forEach(page::add);
    send(exchange, 200, page.toString().getBytes(UTF_8));
  }

  private static ObjectNode entry(String path, byte[] bytes) {
    ObjectNode entry =
        Json.object().put("type", "file").put("size", bytes.length).put("path", path);
    if (!isLarge(path)) {
      return entry.put("oid", hash(path, bytes));
    }
    entry
        .putObject("lfs")
        .put("oid", hash(path, bytes))
        .put("size", bytes.length)
        .put("pointerSize", 130);
    return entry.put("oid", "1".repeat(40));
  }

  private void resolve(HttpExchange exchange, String commit, String path) throws IOException {
    byte[] bytes = commits.get(commit).get(path);
    exchange.getResponseHeaders().set("X-Repo-Commit", commit);
    if (bytes == null) {
      refuse(exchange, 404, "EntryNotFound");
    } else if (isLarge(path)) {
      exchange.getResponseHeaders().set("X-Linked-Etag", '"' + hash(path, bytes) + '"');
      exchange.getResponseHeaders().set("X-Linked-Size", Integer.toString(bytes.length));
      redirect(exchange, 302, address(files) + "/" + hash(path, bytes));
    } else {
      exchange.getResponseHeaders().set("ETag", '"' + hash(path, bytes) + '"');
      file(exchange, bytes);
    }
  }

  private void file(HttpExchange exchange, byte[] bytes) throws IOException {
    String fault = String.valueOf(faults.poll());
    String range = exchange.getRequestHeaders().getFirst("Range");
    int status = range == null || fault.equals("whole") ? 200 : 206;
    byte[] body = bytes.clone();
    if (status == 206) {
      String[] ends = range.substring("bytes=".length()).split("-", -1);
      int from = Integer.parseInt(ends[0]);
      int last =
          ends[1].isEmpty()
              ? bytes.length - 1
              : Math.min(bytes.length - 1, Integer.parseInt(ends[1]));
      exchange
          .getResponseHeaders()
          .set("Content-Range", "bytes " + from + "-" + last + "/" + bytes.length);
      body = Arrays.copyOfRange(bytes, from, last + 1);
    }
    if (fault.equals("flip")) {
      body[0] ^= 1;
    }
    if (fault.equals("cut") || fault.equals("none")) {
      exchange.sendResponseHeaders(status, body.length);
      exchange.getResponseBody().write(body, 0, fault.equals("cut") ? body.length / 2 : 0);
      exchange.getResponseBody().flush();
      throw new IOException("The server drops the connection.");
    }
    send(exchange, status, body);
  }

  private static void send(HttpExchange exchange, int status, byte[] body) throws IOException {
    if (exchange.getRequestMethod().equals("HEAD")) {
      exchange.getResponseHeaders().set("Content-Length", Integer.toString(body.length));
      exchange.sendResponseHeaders(status, -1);
    } else {
      exchange.sendResponseHeaders(status, body.length);
      exchange.getResponseBody().write(body);
    }
  }

  private static void redirect(HttpExchange exchange, int status, String to) throws IOException {
    exchange.getResponseHeaders().set("Location", to);
    exchange.sendResponseHeaders(status, -1);
  }

  private static void refuse(HttpExchange exchange, int status, String code) throws IOException {
    exchange.getResponseHeaders().set("X-Error-Code", code);
    exchange.sendResponseHeaders(status, -1);
  }

  private static boolean isLarge(String path) {
    return path.endsWith(".parquet");
  }

  @SuppressWarnings("deprecation") // SHA-1 is git's choice.
  private static String hash(String path, byte[] bytes) {
    byte[] header = ("blob " + bytes.length + "\0").getBytes(UTF_8);
    return (isLarge(path)
            ? Hashing.sha256().hashBytes(bytes)
            : Hashing.sha1().hashBytes(Bytes.concat(header, bytes)))
        .toString();
  }

  private static String decode(String part) {
    return URLDecoder.decode(part.replace("+", "%2B"), UTF_8);
  }

  @Override
  public void close() {
    api.stop(0);
    files.stop(0);
  }
}
