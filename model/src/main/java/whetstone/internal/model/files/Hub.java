package whetstone.internal.model.files;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.io.ByteStreams;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import whetstone.internal.model.ModelException;

/**
 * One revision of a model on the hub, downloaded into the cache that Python's {@code
 * huggingface_hub} keeps, so that the two share it. A model that is cached whole needs no network.
 */
public final class Hub {
  /** The limit of a request that we can do without. */
  private static final int BRIEF_MILLIS = 5_000;

  private static final int LARGEST_CONFIG_BYTES = 1 << 24;

  private final HubName name;
  private final HubSettings settings;
  private final HubCache cache;
  private final HubRequests requests;
  private final HubRetries retries;
  private final Consumer<String> notes;
  private boolean unanswered;

  Hub(String model) {
    this(model, System.getenv(), System.err::println, time -> Thread.sleep(time.toMillis()));
  }

  Hub(
      String model,
      Map<String, String> environment,
      Consumer<String> notes,
      HubRetries.Pause pause) {
    this.name = HubName.parse(model).orElseThrow();
    this.settings = new HubSettings(environment);
    this.cache = new HubCache(settings.cache(), name);
    this.requests = new HubRequests(settings, name);
    this.retries = new HubRetries(settings, notes, pause);
    this.notes = notes;
  }

  /**
   * Whether {@code model} is to be looked for on the hub. A path under a folder that exists is not,
   * even if it is mistyped.
   */
  public static boolean isName(String model) {
    return HubName.parse(model).isPresent() && !Files.isDirectory(Path.of(model).getName(0));
  }

  /**
   * The {@code config.json} of a hub model, from the cache or else from one request of at most five
   * seconds. It is empty if that fails or {@code model} is no hub name. Nothing is written.
   */
  public static Optional<ObjectNode> config(String model) {
    return isName(model) ? new Hub(model).config() : Optional.empty();
  }

  Optional<ObjectNode> config() {
    try {
      Optional<String> commit = cache.commit(name.revision());
      Optional<Path> cached =
          commit.map(id -> cache.snapshot(id).resolve(ModelFiles.CONFIG)).filter(Files::exists);
      if (cached.isPresent() || settings.offline()) {
        return cached.map(ModelFiles::read);
      }
      String revision = commit.orElse(name.revision());
      return briefly(
          () -> {
            try (InputStream in =
                requests.get(revision, ModelFiles.CONFIG, 0, BRIEF_MILLIS).getInputStream()) {
              return ModelFiles.JSON.readValue(
                  ByteStreams.limit(in, LARGEST_CONFIG_BYTES), ObjectNode.class);
            }
          });
    } catch (IOException | ModelException unreadable) {
      return Optional.empty();
    }
  }

  /** A thread of its own bounds the whole request, with its name lookup and its redirects. */
  private static <T> Optional<T> briefly(HubRetries.Attempt<T> attempt) {
    FutureTask<T> task = new FutureTask<>(attempt::run);
    Thread thread = new Thread(task, "hub-request");
    thread.setDaemon(true);
    thread.start();
    try {
      return Optional.ofNullable(task.get(BRIEF_MILLIS, TimeUnit.MILLISECONDS));
    } catch (ExecutionException | TimeoutException failed) {
      return Optional.empty();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Optional.empty();
    }
  }

  /**
   * The model's local folder, with whatever it lacked downloaded.
   *
   * @param check refuses a configuration that we cannot run
   * @param optional files that the model may lack
   */
  Path snapshot(Consumer<ObjectNode> check, List<String> optional, ModelFiles.Downloads downloads)
      throws IOException {
    String commit = commit();
    // The configuration comes first, so that a model we cannot run costs no large download.
    check.accept(ModelFiles.read(require(commit, ModelFiles.CONFIG, downloads)));
    require(commit, ModelFiles.TOKENIZER, downloads);
    for (String path : optional) {
      if (!fetch(commit, path, downloads) && !wasAsked(commit, path)) {
        notes.accept(
            "%s: %s is not in the cache and HF_HUB_OFFLINE is set, so the model is taken to have none."
                .formatted(name, path));
      }
    }
    if (!fetch(commit, ModelFiles.WEIGHTS, downloads)) {
      if (!fetch(commit, ModelFiles.WEIGHT_INDEX, downloads)) {
        throw lacking(commit, ModelFiles.WEIGHTS);
      }
      Path index = cache.snapshot(commit).resolve(ModelFiles.WEIGHT_INDEX);
      for (String shard : ModelFiles.shardNames(index)) {
        require(commit, shard, downloads);
      }
    }
    return cache.snapshot(commit);
  }

  private String commit() throws IOException {
    Optional<String> cached = cache.commit(name.revision());
    if (cached.isPresent()) {
      return cached.get();
    }
    if (settings.offline()) {
      throw notCached(name.toString());
    }
    HubRequests.Lookup config = lookUp(name.toString(), name.revision(), ModelFiles.CONFIG);
    HubFile file = config.file();
    if (file == null) {
      throw config.missing() ? hasNo(ModelFiles.CONFIG) : requests.refusal(404, "");
    }
    cache.remember(name.revision(), file.commit());
    return file.commit();
  }

  private Path require(String commit, String path, ModelFiles.Downloads downloads)
      throws IOException {
    if (!fetch(commit, path, downloads)) {
      throw lacking(commit, path);
    }
    return cache.snapshot(commit).resolve(path);
  }

  /** Whether the commit has the file, which is then in its snapshot. */
  private boolean fetch(String commit, String path, ModelFiles.Downloads downloads)
      throws IOException {
    if (Files.exists(cache.snapshot(commit).resolve(path))) {
      return true;
    }
    if (settings.offline() || Files.exists(cache.missing(commit, path))) {
      return false;
    }
    String title = name + "/" + path;
    Path unserved = cache.unserved(commit, path);
    if (Files.exists(unserved) && !isServedNow(commit, path)) {
      return false;
    }
    HubRequests.Lookup answer = lookUp(title, commit, path);
    HubFile file = answer.file();
    if (file == null) {
      cache.mark(answer.missing() ? cache.missing(commit, path) : unserved);
      return false;
    }
    Files.deleteIfExists(unserved);
    int millis = settings.downloadMillis();
    new HubDownload(
            title, file, from -> requests.get(commit, path, from, millis), retries, downloads)
        .into(cache, notes);
    return true;
  }

  /** A 404 that gave no reason may have been a passing fault, but the model must open offline. */
  private boolean isServedNow(String commit, String path) {
    Optional<HubRequests.Lookup> answer =
        unanswered ? Optional.empty() : briefly(() -> requests.lookUp(commit, path, BRIEF_MILLIS));
    unanswered = answer.isEmpty();
    return answer.filter(lookup -> lookup.file() != null || lookup.missing()).isPresent();
  }

  private HubRequests.Lookup lookUp(String title, String revision, String path) throws IOException {
    return retries.run(
        title, () -> 0, () -> requests.lookUp(revision, path, settings.lookupMillis()));
  }

  private boolean wasAsked(String commit, String path) {
    return Files.exists(cache.missing(commit, path)) || Files.exists(cache.unserved(commit, path));
  }

  private ModelException lacking(String commit, String path) {
    if (Files.exists(cache.missing(commit, path))) {
      return hasNo(path);
    }
    if (settings.offline()) {
      return notCached(name + "/" + path);
    }
    return new ModelException(
        "%s does not serve %s of %s (HTTP 404). Check the name, and use a model with safetensors weights and a tokenizer.json."
            .formatted(settings.endpoint(), path, name));
  }

  private ModelException hasNo(String path) {
    return new ModelException(
        "%s has no %s. Use a model with safetensors weights and a tokenizer.json."
            .formatted(name, path));
  }

  private ModelException notCached(String wanted) {
    return new ModelException(
        "%s is not in the cache %s, and HF_HUB_OFFLINE forbids a download. Unset it for one run."
            .formatted(wanted, settings.cache()));
  }
}
