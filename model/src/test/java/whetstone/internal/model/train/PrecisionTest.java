package whetstone.internal.model.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import whetstone.internal.model.Fixtures;
import whetstone.internal.model.Hardware;
import whetstone.internal.model.Rollout;
import whetstone.internal.model.SamplingParams;
import whetstone.internal.model.files.DType;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.generate.Logits;

/** bfloat16, and a GPU if there is one, against float32 on the CPU. */
class PrecisionTest {
  private static final String HARDWARE = "whetstone.internal.model.Fixtures#hardware";
  private static final Hardware BFLOAT16 = new Hardware(-1, Hardware.Precision.BFLOAT16, 0);
  private static final int[] PROMPT = {5, 6, 7};
  private static final List<TrainingExample> EXAMPLES =
      List.of(
          new TrainingExample(
              PROMPT, List.of(new TrainingExample.Response(new int[] {8, 9, 10}, 1))));

  @TempDir Path folder;

  static Stream<Arguments> familiesAndHardware() {
    return Fixtures.hardware()
        .skip(1)
        .flatMap(
            hardware -> Fixtures.FAMILIES.stream().map(family -> Arguments.of(family, hardware)));
  }

  private static double tolerance(Hardware hardware) {
    return hardware.precision() == Hardware.Precision.FLOAT32 ? 1e-4 : 0.04;
  }

  private static TrainingEngine engine(TrainableModel model, int rank) {
    return new TrainingEngine(
        model, new TrainingEngine.Options(0, 0, 1, rank, rank, true, 1), note -> {});
  }

  private static float[] logits(TrainableModel model) {
    try (Logits logits = new Logits(model.forInference())) {
      logits.afterPrompts(List.of(PROMPT));
      return logits.after(8);
    }
  }

  @ParameterizedTest
  @MethodSource("familiesAndHardware")
  void logitsAndGradientsAgree(String family, Hardware hardware) {
    DeviceCheck.Outputs expected = DeviceCheck.outputs(Fixtures.files(family), Hardware.CPU);
    DeviceCheck.Outputs actual = DeviceCheck.outputs(Fixtures.files(family), hardware);
    double logits = DeviceCheck.error(actual.logits(), expected.logits());
    double gradients = DeviceCheck.error(actual.gradients(), expected.gradients());
    System.out.printf(
        Locale.ROOT, "Errors of %s on %s: %.1e, %.1e%n", family, hardware, logits, gradients);
    assertThat(logits).isPositive().isLessThan(tolerance(hardware));
    assertThat(gradients).isPositive().isLessThan(2 * tolerance(hardware));
  }

  /** Each step moves a weight by far less than bfloat16 can tell, and they must add up. */
  @Test
  void masterWeightsKeepSmallUpdates() throws IOException {
    try (TrainableModel model = new TrainableModel(Fixtures.files("qwen3"), BFLOAT16);
        TrainingEngine engine = engine(model, 0)) {
      String name = "model.layers.0.mlp.up_proj.weight";
      float[] before = model.weights.get(name);
      for (int step = 0; step < 3; step++) {
        engine.accumulate(EXAMPLES, 1);
        engine.update(1e-6);
      }
      model.save(folder);
      try (TrainableModel saved = new TrainableModel(ModelFiles.open(folder.toString()))) {
        float[] after = saved.weights.get(name);
        assertThat(
                IntStream.range(0, after.length)
                    .mapToDouble(at -> Math.abs(after[at] - before[at]))
                    .average()
                    .orElseThrow())
            .isCloseTo(3e-6, within(2e-7));
      }
    }
  }

  static Stream<Arguments> ranksAndHardware() {
    return Fixtures.hardware()
        .flatMap(hardware -> Stream.of(0, 4).map(rank -> Arguments.of(rank, hardware)));
  }

  @ParameterizedTest
  @MethodSource("ranksAndHardware")
  void whatWasTrainedIsWhatGeneratesIsSavedAndResumes(int rank, Hardware hardware)
      throws IOException {
    ModelFiles files = Fixtures.files("olmo2");
    float[] trained;
    try (TrainableModel model = new TrainableModel(files, hardware);
        TrainingEngine engine = engine(model, rank)) {
      float[] before = logits(model);
      for (int step = 0; step < 3; step++) {
        engine.accumulate(EXAMPLES, 1);
        engine.update(0.02);
      }
      trained = logits(model);
      assertThat(DeviceCheck.error(trained, before)).isGreaterThan(0.3);
      assertThat(engine.batch(EXAMPLES, new Loss(1, 1, 1, 1, 0, 0)).measure().kl())
          .as("from the reference")
          .isGreaterThan(1);
      engine.save(folder.resolve("state"));
      for (SaveFormat format : SaveFormat.values()) {
        if (format != SaveFormat.ADAPTER || rank > 0) {
          model.save(folder.resolve(format.name()), format, files.folder().toString());
          try (TrainableModel saved =
              new TrainableModel(
                  ModelFiles.open(folder.resolve(format.name()).toString()), hardware)) {
            boolean rounded = format == SaveFormat.BFLOAT16 || format == SaveFormat.AUTO;
            assertThat(DeviceCheck.error(logits(saved), trained))
                .as(format.name())
                .isLessThan(tolerance(rounded ? BFLOAT16 : hardware));
          }
        }
      }
    }
    try (TrainableModel model = new TrainableModel(files, hardware);
        TrainingEngine engine = engine(model, rank)) {
      engine.restore(folder.resolve("state"));
      assertThat(logits(model)).isEqualTo(trained);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "qwen2, AUTO, FLOAT16",
    "qwen3, AUTO, BFLOAT16",
    "llama, BFLOAT16, BFLOAT16",
    "qwen3, FLOAT32, FLOAT32"
  })
  void aCheckpointHasTheTypeThatWasAskedFor(String family, SaveFormat format, DType type)
      throws IOException {
    try (TrainableModel model = Fixtures.decoder(family)) {
      model.save(folder, format, "");
    }
    ModelFiles saved = ModelFiles.open(folder.toString());
    assertThat(saved.storedType()).isEqualTo(type);
    assertThat(saved.json(ModelFiles.CONFIG).get("dtype").asText()).isEqualTo(type.torchName());
  }

  @ParameterizedTest
  @CsvSource({"0", "2"})
  void trainingGoesOnFromAnAdapter(int rank) throws IOException {
    float[] adapted;
    try (TrainableModel model = Fixtures.decoder("llama");
        TrainingEngine engine = engine(model, 3)) {
      engine.accumulate(EXAMPLES, 1);
      engine.update(0.05);
      adapted = logits(model);
      model.save(folder, SaveFormat.ADAPTER, Fixtures.folder("llama").toString());
    }
    try (TrainableModel model = new TrainableModel(ModelFiles.open(folder.toString()));
        TrainingEngine engine = engine(model, rank)) {
      assertThat(logits(model)).containsExactly(adapted, within(1e-4f));
      MiniBatch.Sums first = engine.batch(EXAMPLES, new Loss(1, 1, 1, 1, 0, 0)).accumulate();
      assertThat(first.kl()).as("the adapter is part of the reference").isLessThan(1e-6);
      engine.update(0.01);
      assertThat(-engine.accumulate(EXAMPLES, 1)).isGreaterThan(first.likelihood());
    }
  }

  @ParameterizedTest
  @MethodSource(HARDWARE)
  void rolloutsKeepTheLogProbabilitiesThatTrainingFinds(Hardware hardware) {
    try (TrainableModel model = new TrainableModel(Fixtures.files("mistral"), hardware);
        TrainingEngine engine = engine(model, 0)) {
      List<Rollout> group =
          model
              .generate(
                  List.of(Fixtures.request("hi", LongStream.range(0, 4).toArray())),
                  new SamplingParams(50, 0.7, 1))
              .get(0);
      TrainingExample example =
          new TrainingExample(
              group.get(0).prompt(),
              group.stream()
                  .map(one -> new TrainingExample.Response(one.tokens(), 1, 0, 1, one.logProbs()))
                  .toList());
      MiniBatch.Sums sums = engine.batch(List.of(example), new Loss(0.7, 1, 1, 0, 0, 2)).measure();
      int tokens = example.responseTokens();
      double sampled =
          group.stream()
              .flatMapToDouble(
                  one -> IntStream.range(0, one.length()).mapToDouble(at -> one.logProbs()[at]))
              .sum();
      assertThat(sampled / tokens)
          .isCloseTo(sums.likelihood() / tokens, within(tolerance(hardware)));
      assertThat(sums.compared())
          .isEqualTo(hardware.precision() == Hardware.Precision.FLOAT32 ? 0 : tokens);
      assertThat(sums.gap() / tokens).isLessThan(tolerance(hardware));
    }
  }

  /** The rollout's probability is the policy's over {@code ratio}. */
  @ParameterizedTest
  @CsvSource({"0.25, 2, 0.25, 0", "1.5, 2, 1.5, 0", "8, 2, 2, 1", "8, 0, 1, 0"})
  void aTokensGradientIsWeighedByItsTruncatedImportance(
      double ratio, double cap, double factor, int capped) {
    try (TrainableModel model = new TrainableModel(Fixtures.files("llama"), BFLOAT16);
        TrainingEngine engine = engine(model, 0)) {
      int[] token = {8};
      double logProb =
          -engine.accumulate(
              List.of(new TrainingExample(PROMPT, List.of(new TrainingExample.Response(token, 1)))),
              1);
      double plain = engine.update(0);
      float[] sampled = {(float) (logProb - Math.log(ratio))};
      MiniBatch.Sums sums =
          engine
              .batch(
                  List.of(
                      new TrainingExample(
                          PROMPT, List.of(new TrainingExample.Response(token, 1, 0, 1, sampled)))),
                  new Loss(1, 1, 1, 0, 0, cap))
              .accumulate();
      assertThat(engine.update(0) / plain).isCloseTo(factor, within(0.02 * factor));
      assertThat(sums.gap()).isCloseTo(Math.abs(Math.log(ratio)), within(1e-4));
      assertThat(sums.capped()).isEqualTo(capped);
    }
  }
}
