package whetstone.internal.model;

import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Generates rollouts, asynchronously. */
public interface Policy {
  /** One future for each request, with a rollout for each seed. Cancelling one drops its work. */
  List<CompletableFuture<List<Rollout>>> generate(
      List<GenerationRequest> requests, SamplingParams sampling);

  /** A way to reach models that run elsewhere. To add one, register it as a service. */
  interface Kind {
    /** Whether a user who typed {@code model} means one of this kind. */
    boolean claims(String model);

    /** Refuses a model that cannot be used, and otherwise returns its fingerprint. */
    String check(String model, ServerLimits limits, Consumer<String> warnings);

    Policy policy(String model, ServerLimits limits);

    /** Empty for a folder or a hub name, which {@link Engine} runs. */
    static Optional<Kind> of(String model) {
      return ServiceLoader.load(Kind.class, Kind.class.getClassLoader()).stream()
          .map(ServiceLoader.Provider::get)
          .filter(kind -> kind.claims(model))
          .findFirst();
    }
  }
}
