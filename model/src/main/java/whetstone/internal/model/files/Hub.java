package whetstone.internal.model.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Suppliers;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProxySelector;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import whetstone.internal.model.ModelException;

/**
 * Downloads a model's main revision into the cache that Python's {@code huggingface_hub} keeps, so
 * that the two share it. A model that is cached whole needs no network.
 */
final class Hub {
  private static final int MOST_REDIRECTS = 5;

  private final URI endpoint;
  private final Path cache;
  private final String token;
  private final ModelFiles.Downloads downloads;
  private final Supplier<HttpClient> client =
      Suppliers.memoize(
          () ->
              HttpClient.newBuilder()
                  .connectTimeout(Duration.ofSeconds(20))
                  .proxy(ProxySelector.getDefault())
                  .build());

  Hub(Map<String, String> environment, ModelFiles.Downloads downloads) {
    String caches =
        environment.getOrDefault("XDG_CACHE_HOME", System.getProperty("user.home") + "/.cache");
    String home = environment.getOrDefault("HF_HOME", caches + "/huggingface");
    this.cache = Path.of(environment.getOrDefault("HF_HUB_CACHE", home + "/hub"));
    this.endpoint =
        URI.create(
            environment
                .getOrDefault("HF_ENDPOINT", "https://huggingface.co")
                .replaceAll("/+$", ""));
    this.token = environment.getOrDefault("HF_TOKEN", "").strip();
    this.downloads = downloads;
  }

  static boolean isName(String model) {
    return model.matches("\\w[\\w.-]*/\\w[\\w.-]*");
  }

  /**
   * The local folder of {@code model}, with whatever it lacked downloaded.
   *
   * @param check refuses a configuration that we cannot run
   * @param optional files that the model may lack
   */
  Path snapshot(String model, Consumer<ObjectNode> check, List<String> optional)
      throws IOException {
    Path repository = cache.resolve("models--" + model.replace("/", "--"));
    Revision revision =
        new Revision(model, repository, commit(model, repository.resolve("refs/main")));
    // The configuration comes first, so that a model we cannot run costs no large download.
    check.accept(ModelFiles.read(revision.require(ModelFiles.CONFIG)));
    revision.require(ModelFiles.TOKENIZER);
    for (String file : optional) {
      revision.fetch(file);
    }
    if (!revision.fetch(ModelFiles.WEIGHTS)) {
      for (String shard : ModelFiles.shardNames(revision.require(ModelFiles.WEIGHT_INDEX))) {
        revision.require(shard);
      }
    }
    return revision.folder;
  }

  private String commit(String model, Path reference) throws IOException {
    if (Files.exists(reference)) {
      return Files.readString(reference).strip();
    }
    HttpResponse<InputStream> response = send("HEAD", model, "main", ModelFiles.CONFIG);
    response.body().close();
    String commit = response.headers().firstValue("X-Repo-Commit").orElse("");
    if (response.statusCode() != 200 || !commit.matches("[0-9a-f]{40}")) {
      throw refused(model, response.statusCode());
    }
    publish(new ByteArrayInputStream(commit.getBytes(UTF_8)), reference, bytes -> {});
    return commit;
  }

  private final class Revision {
    private final String model;
    private final String commit;
    private final Path folder;
    private final Path absent;

    Revision(String model, Path repository, String commit) {
      this.model = model;
      this.commit = commit;
      this.folder = repository.resolve("snapshots").resolve(commit);
      this.absent = repository.resolve(".no_exist").resolve(commit);
    }

    Path require(String file) throws IOException {
      if (!fetch(file)) {
        throw new ModelException(
            "%s has no %s. Use a model with safetensors weights and a tokenizer.json."
                .formatted(model, file));
      }
      return folder.resolve(file);
    }

    /** Whether the revision has the file. */
    boolean fetch(String file) throws IOException {
      if (!Files.exists(folder.resolve(file)) && !Files.exists(absent.resolve(file))) {
        HttpResponse<InputStream> response = send("GET", model, commit, file);
        long total = response.headers().firstValueAsLong("Content-Length").orElse(0);
        try (InputStream body = response.body()) {
          switch (response.statusCode()) {
            case 200 ->
                publish(
                    body, folder.resolve(file), bytes -> downloads.received(file, bytes, total));
            case 404 -> publish(InputStream.nullInputStream(), absent.resolve(file), bytes -> {});
            default -> throw refused(model, response.statusCode());
          }
        }
      }
      return Files.exists(folder.resolve(file));
    }
  }

  /** Follows redirects itself, so that the token goes to the endpoint and never to a file host. */
  private HttpResponse<InputStream> send(String method, String model, String revision, String file)
      throws IOException {
    URI address = URI.create("%s/%s/resolve/%s/%s".formatted(endpoint, model, revision, file));
    for (int redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      HttpRequest.Builder request =
          HttpRequest.newBuilder(address)
              .method(method, HttpRequest.BodyPublishers.noBody())
              .timeout(Duration.ofMinutes(5));
      if (!token.isEmpty()
          && endpoint.getScheme().equals(address.getScheme())
          && endpoint.getAuthority().equals(address.getAuthority())) {
        request.header("Authorization", "Bearer " + token);
      }
      HttpResponse<InputStream> response;
      try {
        response = client.get().send(request.build(), HttpResponse.BodyHandlers.ofInputStream());
      } catch (IOException e) {
        throw new ModelException(
            "%s is not a folder here, and %s cannot be reached to download it (%s)."
                .formatted(model, endpoint, e),
            e);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new IOException("Interrupted while downloading " + model, e);
      }
      Optional<String> location = response.headers().firstValue("Location");
      if (response.statusCode() / 100 != 3 || location.isEmpty()) {
        return response;
      }
      response.body().close();
      address = address.resolve(location.get());
    }
    throw new IOException("Too many redirects while downloading " + model);
  }

  private ModelException refused(String model, int status) {
    return new ModelException(
        "%s is not a folder here, and %s does not serve it (HTTP %d). Check the name, and set HF_TOKEN if the model is gated or private."
            .formatted(model, endpoint, status));
  }

  /** A file appears whole or not at all, however many processes fetch it at once. */
  private static void publish(InputStream in, Path file, LongConsumer progress) throws IOException {
    Files.createDirectories(file.getParent());
    Path partial = file.resolveSibling(UUID.randomUUID() + ".incomplete");
    try {
      try (OutputStream out = Files.newOutputStream(partial)) {
        byte[] buffer = new byte[1 << 16];
        long bytes = 0;
        for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
          out.write(buffer, 0, count);
          bytes += count;
          progress.accept(bytes);
        }
      }
      Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(partial);
    }
  }
}
