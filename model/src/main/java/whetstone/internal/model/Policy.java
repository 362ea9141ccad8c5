package whetstone.internal.model;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Generates rollouts, asynchronously. */
public interface Policy {
  /** One future for each request, with a rollout for each seed. Cancelling one drops its work. */
  List<CompletableFuture<List<Rollout>>> generate(List<Request> requests, Sampling sampling);
}
