package whetstone.internal.verify;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import whetstone.internal.verify.BatchVerifier.Request;
import whetstone.verify.Verdict;

/**
 * Gathers single requests into batches for each {@link BatchVerifier}. A first request waits
 * briefly for others, and those that arrive while a batch is being scored form the next one.
 * Batches run on threads of their own, so that a verifier which waits for a server takes no core
 * from the others.
 */
final class RequestBatcher {
  private static final Executor AFTER_DELAY =
      CompletableFuture.delayedExecutor(
          10,
          TimeUnit.MILLISECONDS,
          Executors.newCachedThreadPool(
              new ThreadFactoryBuilder()
                  .setDaemon(true)
                  .setNameFormat("whetstone-batch-%d")
                  .build()));

  private record PendingRequest(Request request, CompletableFuture<Verdict> verdict) {}

  /** A verifier has a queue here for exactly as long as a thread is due to drain it. */
  private final Map<BatchVerifier, List<PendingRequest>> queues = new HashMap<>();

  synchronized CompletableFuture<Verdict> submit(BatchVerifier verifier, Request request) {
    if (!queues.containsKey(verifier)) {
      int size = Math.max(1, verifier.maxBatchSize());
      AFTER_DELAY.execute(() -> drain(verifier, size));
    }
    PendingRequest pending = new PendingRequest(request, new CompletableFuture<>());
    queues.computeIfAbsent(verifier, unused -> new ArrayList<>()).add(pending);
    return pending.verdict();
  }

  private void drain(BatchVerifier verifier, int size) {
    for (List<PendingRequest> batch = take(verifier, size);
        !batch.isEmpty();
        batch = take(verifier, size)) {
      Iterator<Verdict> verdicts =
          GuardedVerifier.verifyBatch(
                  verifier, batch.stream().map(PendingRequest::request).toList())
              .iterator();
      batch.forEach(pending -> pending.verdict().complete(verdicts.next()));
    }
  }

  private synchronized List<PendingRequest> take(BatchVerifier verifier, int size) {
    List<PendingRequest> queue = requireNonNull(queues.get(verifier));
    List<PendingRequest> head = queue.subList(0, Math.min(size, queue.size()));
    List<PendingRequest> batch = List.copyOf(head);
    head.clear();
    if (batch.isEmpty()) {
      queues.remove(verifier);
    }
    return batch;
  }
}
