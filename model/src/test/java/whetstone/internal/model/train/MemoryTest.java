package whetstone.internal.model.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.model.Fixtures;
import whetstone.internal.model.Hardware;
import whetstone.internal.model.ModelException;
import whetstone.internal.model.Rollout;
import whetstone.internal.model.SamplingParams;
import whetstone.internal.model.files.DType;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.files.ScratchModel;
import whetstone.internal.model.generate.Logits;
import whetstone.internal.model.natives.Libtorch;
import whetstone.internal.model.torch.Placement;
import whetstone.internal.model.torch.Weights;

/** However little memory there is, the gradient is the same, and nothing leaks. */
class MemoryTest {
  private static final String HARDWARE = "whetstone.internal.model.Fixtures#hardware";

  @TempDir Path folder;

  private static TrainingExample example(int seed, int promptTokens, int... responseTokens) {
    Random random = new Random(seed);
    return new TrainingExample(
        random.ints(promptTokens, 3, 250).toArray(),
        IntStream.of(responseTokens)
            .mapToObj(
                count -> new TrainingExample.Response(random.ints(count, 3, 250).toArray(), 1))
            .toList());
  }

  private static float[] gradients(
      ModelFiles files,
      Placement placement,
      int microBatch,
      int rank,
      List<TrainingExample> examples) {
    try (TrainableModel model = new TrainableModel(files, placement);
        TrainingEngine engine =
            new TrainingEngine(
                model,
                new TrainingEngine.Options(microBatch, 0, 1, rank, rank, false, 0),
                note -> {})) {
      engine.accumulate(examples, 1);
      return DeviceCheck.all(engine.gradients());
    }
  }

  @ParameterizedTest
  @CsvSource({"FLOAT32, 0", "BFLOAT16, 0", "FLOAT32, 2", "BFLOAT16, 2"})
  void recomputedLayersGiveTheSameBits(Hardware.Precision precision, int rank) {
    ModelFiles files = Fixtures.files("qwen2-yarn");
    List<TrainingExample> examples = List.of(example(1, 30, 40, 5), example(2, 3, 1, 60));
    List<float[]> results = new ArrayList<>();
    for (int kept : new int[] {0, 2}) {
      Placement placement =
          Placement.onCpu(new Hardware(-1, precision, 0), files.architecture(), (long) kept << 32);
      MemoryPlan plan =
          new MemoryPlan(
              files.architecture(),
              placement,
              new TrainingEngine.Options(0, 0, 1, rank, rank, false, 0));
      assertThat(plan.sizes(200, placement.spareBytes(0), 0).keptLayers()).isEqualTo(kept);
      results.add(gradients(files, placement, 0, rank, examples));
    }
    assertThat(results.get(0)).isEqualTo(results.get(1));
  }

  /**
   * A sequence too long for a mask takes the short ones with it, end to end, unless the budget
   * keeps them apart.
   */
  @ParameterizedTest
  @ValueSource(strings = {"qwen3", "mistral", "qwen2-yarn"})
  void longSequencesNeedNoMaskAndNoWholeMlp(String family) {
    ModelFiles files = Fixtures.files(family);
    TrainingExample longest = example(1, 1099, 1);
    List<TrainingExample> examples =
        List.of(longest, example(2, 50, 7, 300, 1), example(3, 400, 700));
    Placement placement = Placement.of(Hardware.CPU, files.architecture());
    assertThat(MicroBatch.of(examples, 4096, true))
        .singleElement()
        .satisfies(micro -> assertThat(micro.queries()).isNotEmpty());
    assertThat(
            DeviceCheck.error(
                gradients(files, placement, 400, 0, examples),
                gradients(files, placement, 4096, 0, examples)))
        .isLessThan(1e-5);

    try (TrainableModel model = new TrainableModel(files);
        TrainingEngine engine = new TrainingEngine(model, 400);
        Logits generation = new Logits(model.forInference())) {
      float[] logits = generation.afterPrompts(List.of(longest.prompt()));
      double total =
          IntStream.range(0, logits.length).mapToDouble(token -> Math.exp(logits[token])).sum();
      assertThat(-engine.accumulate(List.of(longest), 1))
          .isCloseTo(
              logits[longest.responses().get(0).tokens()[0]] - Math.log(total), within(1e-4));
    }
  }

  @Test
  void anUpdateThatRunsOutOfMemoryStartsOverWithLess() {
    List<TrainingExample> first = List.of(example(1, 20, 30, 30));
    List<TrainingExample> second =
        IntStream.range(2, 8).mapToObj(seed -> example(seed, 20, 30, 30)).toList();
    List<String> notes = new ArrayList<>();
    List<float[]> results = new ArrayList<>();
    for (int failing : new int[] {0, 3}) {
      try (Calls calls = new Calls()) {
        calls.exhausts = method -> method.equals("accumulate") && calls.count(method) == failing;
        try (TrainableModel model = Fixtures.decoder("llama");
            TrainingEngine engine =
                new TrainingEngine(
                    model, new TrainingEngine.Options(200, 0, 1, 0, 0, false, 0), notes::add)) {
          engine.accumulate(first, 1);
          engine.accumulate(second, 1);
          results.add(DeviceCheck.all(engine.gradients()));
        }
        assertThat(calls.open).isEmpty();
      }
    }
    assertThat(notes).singleElement().asString().contains("micro-batches of 100 tokens");
    assertThat(DeviceCheck.error(results.get(1), results.get(0))).isLessThan(1e-5);
  }

  @Test
  void anUpdateThatNeverFitsSaysSo() {
    try (Calls calls = new Calls();
        TrainableModel model = Fixtures.decoder("llama");
        TrainingEngine engine = new TrainingEngine(model, 0)) {
      calls.exhausts = "accumulate"::equals;
      assertThatThrownBy(() -> engine.accumulate(List.of(example(1, 5, 5)), 1))
          .isInstanceOf(ModelException.class)
          .hasMessageContaining("Lower max-tokens");
    }
  }

  /** Memory runs out at each call of a load in turn. */
  @ParameterizedTest
  @ValueSource(ints = {0, 2})
  void aFailedLoadFreesAllThatItMade(int rank) throws IOException {
    new ScratchModel(1, 8, 8, 2, 16).write(folder, 1);
    ModelFiles files = ModelFiles.open(folder.toString());
    int failures = 0;
    for (boolean loaded = false; !loaded; ) {
      try (Calls calls = new Calls()) {
        int failing = failures + 1;
        calls.exhausts = method -> calls.methods.size() == failing;
        try (TrainableModel model =
                new TrainableModel(files, new Hardware(-1, Hardware.Precision.BFLOAT16, 0));
            TrainingEngine engine =
                new TrainingEngine(
                    model, new TrainingEngine.Options(0, 0, 1, rank, rank, true, 0), note -> {})) {
          model.forInference().close();
          loaded = true;
        } catch (RuntimeException e) {
          assertThat(e).hasStackTraceContaining("can't allocate memory");
          failures++;
        }
        assertThat(calls.open).as("after %s", calls.methods).isEmpty();
      }
    }
    assertThat(failures).isGreaterThan(50);
  }

  @ParameterizedTest
  @MethodSource(HARDWARE)
  void aStepCopiesToTheHostOnceWhateverItsLayersAndSequences(Hardware hardware) {
    try (TrainableModel model = new TrainableModel(Fixtures.files("llama"), hardware);
        TrainingEngine engine = new TrainingEngine(model, 64);
        Calls calls = new Calls()) {
      List<List<Rollout>> groups =
          model.generate(
              List.of(
                  Fixtures.request("a", LongStream.range(0, 20).toArray()),
                  Fixtures.request("b", 1)),
              new SamplingParams(12, 1, 1));
      assertThat(calls.copiesToHost).as("one for each token's place").isEqualTo(12);

      calls.copiesToHost = 0;
      engine.accumulate(
          groups.stream()
              .flatMap(List::stream)
              .map(
                  one ->
                      new TrainingExample(
                          one.prompt(), List.of(new TrainingExample.Response(one.tokens(), 1))))
              .toList(),
          1);
      engine.update(1e-3);
      assertThat(calls.count("accumulate")).isGreaterThan(5);
      assertThat(calls.copiesToHost)
          .as("the tokens' results, and the gradient's norm")
          .isEqualTo(2);
      assertThat(calls.open).isEmpty();
    }
  }

  /** Another tensor takes nearly all of the GPU after the engine has planned its passes. */
  @Test
  void aGpuThatFillsUpStillTrainsAndGenerates() throws IOException {
    assumeTrue(Libtorch.gpus() > 0, "needs a GPU");
    new ScratchModel(8, 512, 4096, 8, 4096).write(folder, 1);
    List<TrainingExample> examples =
        IntStream.range(0, 8).mapToObj(seed -> example(seed, 100, 1000, 1000)).toList();
    List<String> notes = new ArrayList<>();
    try (TrainableModel model =
            new TrainableModel(
                ModelFiles.open(folder.toString()),
                new Hardware(0, Hardware.Precision.AUTO, 1L << 34));
        TrainingEngine engine =
            new TrainingEngine(
                model, new TrainingEngine.Options(0, 0, 1, 0, 0, false, 0), notes::add)) {
      engine.accumulate(examples, 1);
      double roomy = engine.update(0);
      Placement placement = model.decoder.placement();
      long spare = placement.spareBytes(0);
      try (Weights other =
          Weights.zeros(
              model.script,
              Map.of("other", new long[] {(spare - (600L << 20)) / 4}),
              DType.FLOAT32)) {
        engine.accumulate(examples, 1);
        assertThat(engine.update(0)).isCloseTo(roomy, within(0.01 * roomy));
        assertThat(
                model
                    .generate(
                        List.of(Fixtures.request("a", LongStream.range(0, 400).toArray())),
                        new SamplingParams(40, 1, 1))
                    .get(0))
            .hasSize(400);
      }
      assertThat(notes).isNotEmpty();
      assertThat(placement.spareBytes(0)).isGreaterThan(spare - (64L << 20));
    }
  }
}
