package whetstone.internal.model.generate;

import static java.util.Objects.requireNonNull;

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
import whetstone.internal.model.GenerationRequest;
import whetstone.internal.model.ModelException;
import whetstone.internal.model.Rollout;
import whetstone.internal.model.SamplingParams;
import whetstone.internal.model.files.DType;
import whetstone.internal.model.torch.Placement;
import whetstone.internal.model.torch.Value;

/**
 * Continuous batching. Each step serves the oldest requests that fit: one token for each response,
 * and a part of the prompts that are not yet in the cache. For one thread at a time.
 */
public final class BatchScheduler implements AutoCloseable {
  /**
   * In float32, bounds the tokens fed times the pages that each attends to: their working memory.
   */
  private static final int PAGES_FOR_FED = 8;

  /** In bfloat16, the most sequences times pages: the largest grid of flash attention's kernel. */
  private static final int MOST_PAGE_ENTRIES = 65535;

  private final BatchLimits limits;
  private final InferenceModel model;
  private final ModelRunner runner;
  private final KvBlockAllocator pages;
  private final Set<RequestState> requests = new LinkedHashSet<>();
  private final int budget;
  private long nextOrder;

  /** How many times the limits and the cache are halved, since memory ran out. */
  private int halvings;

  /** Steps until they are doubled again, in case memory was short only for a while. */
  private long calmSteps;

  private long patience = 256;

  /** A token to draw for a response, from a row of the step's hidden states. */
  private record Draw(RequestState request, Sequence response, long row) {}

  public BatchScheduler(InferenceModel model) {
    this(model, new ModelRunner(model));
  }

  BatchScheduler(InferenceModel model, ModelRunner runner) {
    this.model = model;
    this.runner = runner;
    limits = runner.limits;
    budget = Ints.saturatedCast(model.cacheBytes / limits.pageBytes());
    pages = new KvBlockAllocator(limits, budget);
  }

  /** Queues a request. If it cannot be served, its future fails and the others go on. */
public CompletableFuture<List<Rollout>> submit(GenerationRequest request, SamplingParams sampling) {
  CompletableFuture<List<Rollout>> result = new CompletableFuture<>();
  submit(request, sampling, result);
  return result;
}

void submit(
      GenerationRequest request, SamplingParams sampling, CompletableFuture<List<Rollout>> result) {
    try {
      RequestState state = new RequestState(model, request, sampling, result, nextOrder);
      nextOrder += 1 + request.seeds().size();
      if (!result.isDone()) {
        int needed = state.mostPages(limits);
        // The default budget gives way to one long response. The user's does not.
        if (needed > budget && model.placement.hardware().cacheBytes() > 0) {
          throw new ModelException(
              "One response can need %d MiB of cache. Raise cache-mb, or lower max-tokens."
                  .formatted(1 + ((needed * limits.pageBytes()) >> 20)));
        }
        pages.allow(needed);
        requests.add(state);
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
    ForwardBatch batch = new ForwardBatch(limits);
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
      if (!Placement.isOutOfMemory(e)) {
        fail(e);
      } else if ((limits.fedTokens() >> halvings) > 1) {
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
    runner.clear();
  }

  /** Starts over with half the batch and half the cache. The responses keep their tokens. */
  private void shrink() {
    halvings++;
    patience *= 2;
    calmSteps = patience;
    pages.reset(pages.used() / 2);
    requests.forEach(request -> pages.allow(request.mostPages(limits)));
    runner.clear();
  }

  /** Fills the batch, and says whose each of its sequences is. */
  private Map<Sequence, RequestState> plan(ForwardBatch batch) {
    Map<Sequence, RequestState> served = new HashMap<>();
    int mostSequences = Math.max(1, limits.sequences() >> halvings);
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

  /** Adds what fits of the sequence's uncached tokens, and returns whether that was all of them. */
  private boolean feed(ForwardBatch batch, Sequence sequence, int older) {
    // Coming in must leave a page for each older response, or it would soon be pushed out again.
    boolean crowds =
        sequence.pages.isEmpty()
            && sequence.size() > 1
            && older > 0
            && pages.spare() < limits.pages(sequence.size()) + older;
    boolean float32 = model.placement.type() == DType.FLOAT32;
    int reach = Math.max(batch.reach(), limits.reach(sequence));
    boolean full = !float32 && (batch.sequences() + 1L) * reach > MOST_PAGE_ENTRIES;
    if (crowds || full || !pages.reserve(sequence)) {
      return false;
    }
    int waiting = sequence.size() - sequence.cached;
    int mostFed = limits.fedTokens() >> halvings;
    int most = float32 ? Math.min(mostFed, mostFed * PAGES_FOR_FED / reach) : mostFed;
    int count = Math.min(waiting, Math.max(1, most - Math.max(0, batch.size() - older)));
    batch.add(sequence, count);
    return count == waiting;
  }

  private void run(ForwardBatch batch, Map<Sequence, RequestState> served) {
    Map<SamplingParams, List<Draw>> draws = new LinkedHashMap<>();
    int row = 0;
    for (Sequence sequence : batch.ended()) {
      RequestState request = requireNonNull(served.get(sequence));
      // A prompt's last state gives each of its responses the first token, unless they have it.
      for (Sequence response : sequence.prompt == null ? request.open.keySet() : Set.of(sequence)) {
        if (sequence.prompt != null || response.size() == 0) {
          draws
              .computeIfAbsent(request.sampling, first -> new ArrayList<>())
              .add(new Draw(request, response, row));
        }
      }
      row++;
    }
    try (Value hidden = runner.advance(batch, pages)) {
      draws.forEach(
          (sampling, all) ->
              Lists.partition(all, limits.draws()).forEach(some -> draw(hidden, some, sampling)));
    }
  }

  private void draw(Value hidden, List<Draw> draws, SamplingParams sampling) {
    ModelRunner.Sampled[] tokens =
        runner.sample(
            hidden,
            draws.stream().mapToLong(Draw::row).toArray(),
            draws.stream().flatMapToDouble(draw -> draw.request.uniform(draw.response)).toArray(),
            sampling);
    for (int index = 0; index < tokens.length; index++) {
      Draw draw = draws.get(index);
      if (draw.request.append(draw.response, tokens[index])) {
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
    runner.close();
  }
}
