package whetstone.internal.model.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.hash.Hashing;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import whetstone.internal.model.ModelException;
import whetstone.internal.model.Policy;
import whetstone.internal.model.SamplingParams;
import whetstone.internal.model.ServerLimits;

/** Models named {@code NAME@URL}, on OpenAI-compatible servers. */
public final class Servers implements Policy.Kind {
  /** All of a process's tasks share a policy, and so its bound on requests. */
  private static final Map<List<Object>, Policy> POLICIES = new ConcurrentHashMap<>();

  private final String key;

  /** Each process reads the key for itself, so no task carries it. */
  public Servers() {
    this(System.getenv().getOrDefault(Endpoints.KEY, ""));
  }

  Servers(String key) {
    this.key = key;
  }

  @Override
  public boolean claims(String model) {
    return ServerAddress.resembles(model);
  }

  @Override
  public Policy policy(String model, ServerLimits limits) {
    return POLICIES.computeIfAbsent(
        List.of(model, limits, key),
        first -> new ServerPolicy(ServerAddress.parse(model), limits, key));
  }

  /** One endpoint must answer, and all that do must serve the same model. */
  @Override
  public String check(String model, ServerLimits limits, Consumer<String> warnings) {
    ServerAddress address = ServerAddress.parse(model);
    // A mistyped port should not take minutes to show.
    ServerLimits brief =
        new ServerLimits(
            1,
            Collections.min(List.of(limits.timeout(), Duration.ofMinutes(1))),
            Math.min(limits.retries(), 3),
            limits.backoff());
    Map<String, String> urlByModel = new LinkedHashMap<>();
    List<ServerException> silent = new ArrayList<>();
    for (String url : address.urls()) {
      try {
        urlByModel.put(served(address.name(), new Endpoints(List.of(url), brief, key)), url);
      } catch (ServerException e) {
        silent.add(e);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new CancellationException();
      }
    }
    if (urlByModel.isEmpty()) {
      throw new ModelException(silent.get(0).failure() + ". Start the server, or correct the URL.");
    }
    if (urlByModel.size() > 1) {
      throw new ModelException("The endpoints serve different models: %s.".formatted(urlByModel));
    }
    silent.forEach(e -> warnings.accept(e.failure() + ". The other endpoints take its share."));
    String identity = "server\n" + address.name() + "\n" + urlByModel.keySet().iterator().next();
    return Hashing.sha256().hashString(identity, UTF_8).toString().substring(0, 32);
  }

  /** What the server calls the model that it runs for {@code name}. */
  private static String served(String name, Endpoints endpoint) throws InterruptedException {
    List<String> listed = endpoint.call("/models", new Listing(endpoint));
    if (listed.contains(name)) {
      return name;
    }
    // llama.cpp and SGLang answer to any name, and some servers have no list: only a try tells.
    try {
      new Completions(name, endpoint)
          .draw(
              List.of(Map.of("role", "user", "content", "Hello")), 0, new SamplingParams(1, 1, 1));
    } catch (ModelException e) {
      throw e instanceof ServerException || listed.isEmpty()
          ? e
          : new ModelException(
              "%s It serves %s."
                  .formatted(e.getMessage(), endpoint.quote(String.join(", ", listed))));
    }
    return listed.size() == 1 ? listed.get(0) : name;
  }

  private record Listing(Endpoints endpoint) implements Endpoints.Exchange<List<String>> {
    @Override
    public @Nullable JsonNode body() {
      return null;
    }

    @Override
    public List<String> read(Endpoints.Reply reply) throws IOException {
      if (!List.of(404, 405, 501).contains(reply.status())) {
        endpoint.requireSuccess(reply);
      }
      return reply.json().path("data").valueStream().map(each -> each.path("id").asText()).toList();
    }
  }
}
