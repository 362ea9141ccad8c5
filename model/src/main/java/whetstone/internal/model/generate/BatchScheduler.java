package whetstone.internal.model.generate;

import static java.util.Objects.requireNonNull;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import whetstone.internal.model.ModelException;
import whetstone.internal.model.Request;
import whetstone.internal.model.Rollout;
import whetstone.internal.model.Sampling;
import whetstone.internal.model.torch.Devices;
import whetstone.internal.model.torch.Torch;

/**
 * Continuous batching. Each step serves the oldest requests that fit: one token for each response,
 * and a part of the prompts that are not yet in the cache. For one thread at a time.
 */
public final class BatchScheduler implements AutoCloseable {
  private static final int MOST_SEQUENCES = 512;

  /** Tokens of prompts in one step, and of responses that lost their pages. */
  private static final int MOST_FED = 2048;

  /** Bounds those tokens times the pages that each attends to, which is their working memory. */
  private static final int PAGES_FOR_FED = 8;

  private final InferenceModel model;
  private final ModelRunner decoding;
  private final KvBlockAllocator pages;
  private final Set<RequestState> requests = new LinkedHashSet<>();
  private final int budget;
  private long strands;

  /** How many times the limits above and the cache are halved, since memory ran out. */
  private int halvings;

  /** Steps until they are doubled again, in case memory was short only for a while. */
  private long calmSteps;

  private long patience = 256;

  /** A token to draw for a response, from a row of the step's hidden states. */
  private record Draw(RequestState request, Sequence response, long row) {}

  public BatchScheduler(InferenceModel model) {
    this(model, new ModelRunner(model));
  }

  BatchScheduler(InferenceModel model, ModelRunner decoding) {
    this.model = model;
    this.decoding = decoding;
    budget = Ints.saturatedCast(Devices.cacheBytes(model.hardware) / decoding.bytesInPage());
    pages = new KvBlockAllocator(budget);
  }

  /** Queues a request. One that cannot be served fails alone. */
  public void submit(Request request, Sampling sampling, CompletableFuture<List<Rollout>> result) {
    try {
      RequestState answering = new RequestState(model, request, sampling, result, strands);
      strands += 1 + request.seeds().size();
      if (!result.isDone()) {
        int needed = answering.mostPages();
        // The default budget gives way to one long response. The user's does not.
        if (needed > budget && model.hardware.cacheBytes() > 0) {
          throw new ModelException(
              "One response can need %d MiB of cache. Raise cache-mb, or lower max-tokens."
                  .formatted(1 + ((needed * decoding.bytesInPage()) >> 20)));
        }
        pages.allow(needed);
        requests.add(answering);
      }
    } catch (ModelException e) {
      result.completeExceptionally(e);
    }
  }

  boolean isIdle() {
    return requests.isEmpty();
  }

  /** Serves every request. */
  public void finish() {
    while (!isIdle()) {
      step();
    }
  }

  /** Runs one forward pass. If it fails for any reason but memory, so does every request. */
  void step() {
    ForwardBatch batch = new ForwardBatch();
    try {
      Map<Sequence, RequestState> served = plan(batch);
      if (batch.size() > 0) {
        run(batch, served);
      }
      if (halvings > 0 && --calmSteps == 0) {
        halvings--;
        calmSteps = patience;
        pages.allow((int) Math.min(budget, 2L * pages.limit()));
      }
    } catch (RuntimeException | Error e) {
      if (!Devices.isOutOfMemory(e)) {
        fail(e);
      } else if ((MOST_FED >> halvings) > 1) {
        shrink();
      } else {
        fail(
            new ModelException(
                "The device has no memory for even one response. Lower max-tokens, or use a smaller model.",
                e));
      }
    }
  }

  private void fail(Throwable cause) {
    requests.forEach(request -> request.result.completeExceptionally(cause));
    requests.clear();
    halvings = 0;
    pages.reset(budget);
    decoding.clear();
  }

  /** Starts over with half the batch and half the cache. The responses keep their tokens. */
  private void shrink() {
    halvings++;
    patience *= 2;
    calmSteps = patience;
    pages.reset(pages.used() / 2);
    requests.forEach(request -> pages.allow(request.mostPages()));
    decoding.clear();
  }

  /** Fills the batch, and says whose each of its strands is. */
  private Map<Sequence, RequestState> plan(ForwardBatch batch) {
    Map<Sequence, RequestState> served = new HashMap<>();
    int mostSequences = Math.max(1, MOST_SEQUENCES >> halvings);
    int sequences = 0;
    for (Iterator<RequestState> queue = requests.iterator();
        queue.hasNext() && sequences < mostSequences; ) {
      RequestState request = queue.next();
      if (request.result.isDone()) {
        retire(request);
        queue.remove();
        continue;
      }
      if (request.prompt.cached < request.prompt.size()) {
        if (!feed(batch, request.prompt, sequences)) {
          break;
        }
        served.put(request.prompt, request);
        sequences += request.open.size();
        continue;
      }
      for (Sequence response : request.open.keySet()) {
        if (sequences == mostSequences || !feed(batch, response, sequences)) {
          return served;
        }
        served.put(response, request);
        sequences++;
      }
    }
    return served;
  }

  /** Adds what fits of the strand's uncached tokens, and returns whether that was all of them. */
  private boolean feed(ForwardBatch batch, Sequence strand, int older) {
    // Coming in must leave a page for each older response, or it would soon be pushed out again.
    boolean crowds =
        strand.pages.isEmpty()
            && strand.size() > 1
            && older > 0
            && pages.spare() < KvBlockAllocator.holding(strand.size()) + older;
    if (crowds || !pages.reserve(strand)) {
      return false;
    }
    int waiting = strand.size() - strand.cached;
    int mostFed = MOST_FED >> halvings;
    int most =
        (int)
            Math.min(
                mostFed, (long) mostFed * PAGES_FOR_FED / Math.max(batch.reach(), strand.reach()));
    int count = Math.min(waiting, Math.max(1, most - Math.max(0, batch.size() - older)));
    batch.add(strand, count);
    return count == waiting;
  }

  private void run(ForwardBatch batch, Map<Sequence, RequestState> served) {
    Map<Sampling, List<Draw>> draws = new LinkedHashMap<>();
    int row = 0;
    for (Sequence strand : batch.ended()) {
      RequestState request = requireNonNull(served.get(strand));
      // A prompt's last state gives each of its responses the first token, unless they have it.
      for (Sequence response : strand.prompt == null ? request.open.keySet() : Set.of(strand)) {
        if (strand.prompt != null || response.size() == 0) {
          draws
              .computeIfAbsent(request.sampling, first -> new ArrayList<>())
              .add(new Draw(request, response, row));
        }
      }
      row++;
    }
    try (NDManager scope = Torch.scope(model.hardware)) {
      NDArray hidden = decoding.advance(scope, batch, pages);
      draws.forEach(
          (sampling, all) ->
              Lists.partition(all, decoding.mostDraws())
                  .forEach(some -> draw(hidden, some, sampling)));
    }
  }

  private void draw(NDArray hidden, List<Draw> draws, Sampling sampling) {
    long[] tokens =
        decoding.sample(
            hidden,
            draws.stream().mapToLong(Draw::row).toArray(),
            draws.stream().flatMapToDouble(draw -> draw.request.uniform(draw.response)).toArray(),
            sampling);
    for (int index = 0; index < tokens.length; index++) {
      Draw draw = draws.get(index);
      if (draw.request.append(draw.response, (int) tokens[index])) {
        pages.release(draw.response);
        if (draw.request.open.isEmpty()) {
          retire(draw.request);
          requests.remove(draw.request);
        }
      }
    }
  }

  private void retire(RequestState request) {
    request.open.keySet().forEach(pages::release);
    pages.release(request.prompt);
  }

  @Override
  public void close() {
    decoding.close();
  }
}
