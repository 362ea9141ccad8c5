package whetstone.internal.model.generate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Sets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.model.Fixtures;
import whetstone.internal.model.GenerationRequest;
import whetstone.internal.model.Hardware;
import whetstone.internal.model.ModelException;
import whetstone.internal.model.Rollout;
import whetstone.internal.model.SamplingParams;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.torch.ScriptValue;
import whetstone.internal.model.train.TrainableModel;

/**
 * However requests are batched, interrupted or pushed out of the cache, the rollouts are the same.
 */
class BatchingTest {
  private static final SamplingParams SAMPLING = new SamplingParams(70, 1, 1);
  private static final List<GenerationRequest> REQUESTS =
      IntStream.range(0, 6)
          .mapToObj(
              number ->
                  Fixtures.request("q".repeat(1 + 23 * number), number, 10 + number, 20 + number))
          .toList();
  private static final ModelFiles FILES = ModelFiles.open(Fixtures.folder("qwen3").toString());
  private static TrainableModel decoder;
  private static List<String> expected;

  /** Notes what the engine asks of the tensors. */
  private static class Watched extends ModelRunner {
    final List<Integer> batches = new ArrayList<>();
    int pages;

    Watched(InferenceModel model) {
      super(model);
    }

    @Override
    ScriptValue advance(ForwardBatch batch, KvBlockAllocator handedOut) {
      batches.add(batch.size());
      pages = Math.max(pages, handedOut.used());
      return super.advance(batch, handedOut);
    }

    int fed() {
      return batches.stream().mapToInt(Integer::intValue).sum();
    }
  }

  @BeforeAll
  static void load() {
    decoder = new TrainableModel(FILES);
    expected = tokens(decoder.generate(REQUESTS, SAMPLING));
  }

  @AfterAll
  static void close() {
    decoder.close();
  }

  private static List<String> tokens(List<List<Rollout>> rollouts) {
    return rollouts.stream()
        .flatMap(List::stream)
        .map(rollout -> Arrays.toString(rollout.tokens()))
        .toList();
  }

  private static InferenceModel withCache(long bytes) {
    return InferenceModel.load(
        FILES, decoder.tokenizer(), new Hardware(-1, Hardware.Precision.FLOAT32, bytes));
  }

  private static List<List<Rollout>> all(BatchScheduler generation) {
    var results = REQUESTS.stream().map(request -> generation.submit(request, SAMPLING)).toList();
    generation.finish();
    return results.stream().map(CompletableFuture::join).toList();
  }

  @Test
  void feedsEachPromptOnceAndNoTokenOfPadding() {
    try (InferenceModel model = withCache(0)) {
      Watched watched = new Watched(model);
      try (BatchScheduler generation = new BatchScheduler(model, watched)) {
        List<List<Rollout>> rollouts = all(generation);
        int prompts = rollouts.stream().mapToInt(group -> group.get(0).prompt().length).sum();
        int responses =
            rollouts.stream().flatMap(List::stream).mapToInt(rollout -> rollout.length() - 1).sum();
        assertThat(watched.fed()).isEqualTo(prompts + responses);

        watched.batches.clear();
        assertThat(tokens(all(generation))).isEqualTo(expected);
        assertThat(watched.fed()).as("a second round").isEqualTo(REQUESTS.size() + responses);
      }
    }
  }

  @Test
  void aRequestJoinsARunningBatchAndLeavesBeforeItEnds() {
    try (InferenceModel model = withCache(0);
        BatchScheduler generation = new BatchScheduler(model)) {
      var running = REQUESTS.stream().map(request -> generation.submit(request, SAMPLING)).toList();
      generation.step();
      generation.step();
      SamplingParams other = new SamplingParams(3, 0, 1);
      var late = generation.submit(REQUESTS.get(2), other);
      IntStream.range(0, 3).forEach(step -> generation.step());
      assertThat(tokens(List.of(late.getNow(null))))
          .isEqualTo(tokens(decoder.generate(List.of(REQUESTS.get(2)), other)));
      assertThat(generation.isIdle()).isFalse();
      generation.finish();
      assertThat(tokens(running.stream().map(CompletableFuture::join).toList()))
          .isEqualTo(expected);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {9, 14, 30})
  void staysWithinTheCacheBudget(int pages) {
    long bytesInPage =
        2L
            * Float.BYTES
            * 32
            * FILES.architecture().layers()
            * FILES.architecture().keyValueHeads()
            * FILES.architecture().headWidth();
    try (InferenceModel model = withCache(pages * bytesInPage)) {
      Watched watched = new Watched(model);
      try (BatchScheduler generation = new BatchScheduler(model, watched)) {
        assertThat(tokens(all(generation))).isEqualTo(expected);
        assertThat(watched.pages).isEqualTo(pages);
      }
    }
  }

  /** Another batch may round differently, and so tip a few draws. */
  @Test
  void inBfloat16TooAResponseThatLosesItsPagesGoesOnAlike() {
    List<List<String>> results = new ArrayList<>();
    for (int pages : new int[] {100, 5}) {
      Hardware hardware =
          new Hardware(-1, Hardware.Precision.BFLOAT16, pages * 256L * 2 * 2 * 2 * 12 * 2);
      try (InferenceModel model = InferenceModel.load(FILES, decoder.tokenizer(), hardware)) {
        Watched watched = new Watched(model);
        try (BatchScheduler generation = new BatchScheduler(model, watched)) {
          results.add(tokens(all(generation)));
          assertThat(watched.pages).isEqualTo(Math.min(pages, 24));
        }
      }
    }
    assertThat(Sets.intersection(Set.copyOf(results.get(0)), Set.copyOf(results.get(1))))
        .hasSizeGreaterThan(14);
  }

  @Test
  void aBudgetTooSmallForOneResponseIsRefused() {
    try (InferenceModel model = withCache(1000);
        BatchScheduler generation = new BatchScheduler(model)) {
      assertThatThrownBy(generation.submit(REQUESTS.get(0), SAMPLING)::join)
          .hasMessageContaining("Raise cache-mb");
    }
  }

  /** Beyond {@code most} tokens in a batch, asks libtorch for more memory than any machine has. */
  private static ModelRunner shortOfMemory(InferenceModel model, int most) {
    return new ModelRunner(model) {
      private int calls;

      @Override
      ScriptValue advance(ForwardBatch batch, KvBlockAllocator pages) {
        if (++calls > 5 && batch.size() > most) {
          Fixtures.exhaustMemory(model.script);
        }
        return super.advance(batch, pages);
      }
    };
  }

  @Test
  void runningOutOfMemoryShrinksTheBatchAndLosesNothing() {
    try (InferenceModel model = withCache(0);
        BatchScheduler generation = new BatchScheduler(model, shortOfMemory(model, 12))) {
      assertThat(tokens(all(generation))).isEqualTo(expected);
    }
    try (InferenceModel model = withCache(0);
        BatchScheduler generation = new BatchScheduler(model, shortOfMemory(model, 0))) {
      assertThatThrownBy(() -> all(generation))
          .hasMessageContaining("no memory for even one response");
    }
  }

  @Test
  void aCancelledRequestIsFedNoFurther() {
    try (InferenceModel model = withCache(0)) {
      Watched watched = new Watched(model);
      try (BatchScheduler generation = new BatchScheduler(model, watched)) {
        var result = generation.submit(REQUESTS.get(0), SAMPLING);
        generation.step();
        result.cancel(false);
        generation.finish();
        assertThat(watched.batches).hasSize(1);
      }
    }
  }

  @Test
  void aGpuThatIsNotThereIsAnError() {
    assertThatThrownBy(
            () -> new TrainableModel(FILES, new Hardware(99, Hardware.Precision.AUTO, 0)))
        .isInstanceOf(ModelException.class)
        .hasMessageContaining("GPU 99");
  }
}
