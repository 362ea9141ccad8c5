package whetstone.internal.training;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.train.TrainableModel;
import whetstone.internal.sampling.stats.RewardHistory;
import whetstone.internal.storage.dataset.ArrowTable;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.TrainingLogs;

/** What a stage draws, logs and warns of, with a real model whose pass rates are known. */
class RolloutCollectorTest {
  private static final String UNIFORM = "sampler.method = uniform, problems-per-step = 6, ";

  @TempDir static Path shared;
  private static Path model;
  private static Dataset problems;

  @TempDir Path folder;

  @BeforeAll
  static void prepare() throws IOException {
    model = TinyStage.guesser();
    problems = TinyStage.dataset(shared, 30, number -> TinyStage.mixed("p", number));
  }

  private static List<ExperienceBatch> collect(
      Dataset own, @Nullable Dataset replayed, String keys) {
    GrpoSettings settings = TinyStage.settings(keys);
    try (TrainableModel decoder = new TrainableModel(ModelFiles.open(model.toString()));
        ArrowTable table = new ArrowTable(own);
        ArrowTable old = replayed == null ? null : new ArrowTable(replayed)) {
      RolloutCollector collector = new RolloutCollector(settings, decoder.policy(), table, old, 1);
      return IntStream.rangeClosed(1, settings.steps()).mapToObj(collector::collect).toList();
    }
  }

  private static List<String> ids(List<ExperienceBatch> batches) {
    return batches.stream()
        .flatMap(batch -> batch.all().stream())
        .map(draw -> draw.problem().id())
        .toList();
  }

  @Test
  void aRefillReplacesEqualGroupsAndAccountsForThem() {
    ExperienceBatch batch = collect(problems, null, UNIFORM + "steps = 1, refill = 50").get(0);
    assertThat(batch.groups()).hasSize(6).allMatch(RolloutGroup::hasSignal);
    int drawn = batch.all().size();
    assertThat(drawn).isGreaterThan(6);
    assertThat(batch.history()).hasSize(drawn);
    JsonNode metrics = batch.metrics();
    assertThat(metrics.get("refilled").asInt()).isEqualTo(drawn - 6);
    assertThat(metrics.get("no_signal").asDouble()).isCloseTo(1 - 6.0 / drawn, within(1e-9));
    // A digit and the end of the text.
    assertThat(metrics.get("tokens").asDouble()).isCloseTo(drawn * 8 * 2, within(4.0));
  }

  @Test
  void refillsStopAtTheirBoundAndEachDrawCountsTowardsTheEpoch() throws IOException {
    Dataset hopeless = TinyStage.dataset(folder, 6, number -> TinyStage.mixed("h", 3 * number + 2));
    ExperienceBatch batch = collect(hopeless, null, UNIFORM + "steps = 1, refill = 2").get(0);
    assertThat(batch.groups()).hasSize(6);
    assertThat(batch.history()).hasSize(18).doesNotHaveDuplicates();
    assertThat(batch.history()).map(RewardHistory.Entry::epoch).containsOnly(1L, 2L, 3L);
  }

  @ParameterizedTest
  @CsvSource({"20, 0.25, 6", "20, 0.05, 1", "1, 0.5, 4", "0, 0.5, 0"})
  void replayTakesItsShareAndStaysOutOfTheHistory(int hard, double share, int expected)
      throws IOException {
    Dataset old = TinyStage.dataset(folder, hard, number -> TinyStage.mixed("old", number));
    List<ExperienceBatch> batches =
        collect(problems, old, UNIFORM + "steps = 4, replay = " + share);
    assertThat(ids(batches)).hasSize(24).filteredOn(id -> id.startsWith("old")).hasSize(expected);
    assertThat(batches.stream().flatMap(batch -> batch.history().stream()))
        .hasSize(24 - expected)
        .noneMatch(entry -> entry.id().startsWith("old"));
  }

  @Test
  void warmUpRolloutsSetTheFirstWeightsAndAreChargedToTheFirstStep() {
    String keys = "steps = 2, problems-per-step = 6, sampler.floor = 0";
    assertThat(collect(problems, null, keys).get(0).weights().values()).containsOnly(1.0 / 3);
    List<ExperienceBatch> batches = collect(problems, null, keys + ", warm-up-groups = 1000");
    // Rewards of 1, ½ and 0 give weights in the ratio 1 : exp(0.5 / 0.3) : exp(1 / 0.3).
    assertThat(batches.get(0).weights().get("easy")).isCloseTo(0.029, within(0.01));
    assertThat(batches.get(0).weights().get("hard")).isCloseTo(0.817, within(0.06));
    assertThat(batches.get(0).history()).hasSize(6);
    assertThat(batches.get(0).metrics().get("tokens").asInt()).isCloseTo(36 * 16, within(8));
    assertThat(batches.get(1).metrics().get("tokens").asInt()).isCloseTo(6 * 16, within(4));
  }

  @Test
  void warmUpRolloutsRankTheNextPhaseAndLeaveTheOrderOfDraws() {
    String keys = UNIFORM + "steps = 1, then = [{ hardest = 6, steps = 1 }]";
    List<ExperienceBatch> warm = collect(problems, null, keys + ", warm-up-groups = 30");
    List<ExperienceBatch> cold = collect(problems, null, keys);
    assertThat(ids(warm.subList(0, 1))).isEqualTo(ids(cold.subList(0, 1)));
    assertThat(warm.get(1).all()).allMatch(draw -> draw.problem().domain().equals("even"));
    assertThat(cold.get(1).all()).anyMatch(draw -> !draw.problem().domain().equals("even"));
  }

  @Test
  void measuringHeldOutProblemsLeavesTrainingAsItWas() throws IOException {
    String keys = UNIFORM + "steps = 5, learning-rate = 0.002";
    TinyStage plain = new TinyStage(folder.resolve("plain"), model, problems, keys);
    TinyStage measured =
        new TinyStage(folder.resolve("measured"), model, problems, keys + ", eval-every = 2")
            .measuring(problems);
    assertThat(plain.train().warnings()).isEmpty();
    measured.train();
    assertThat(measured.weights()).hasSameBinaryContentAs(plain.weights());
    List<JsonNode> lines = measured.lines(TrainingLogs.METRICS);
    assertThat(lines)
        .filteredOn(line -> line.has("held_out"))
        .map(line -> line.get("step").asInt())
        .containsExactly(0, 2, 4, 5);
    assertThat(lines.get(0).get("tokens").asInt()).isZero();
    assertThat(lines.get(0).at("/held_out/domains/easy").asDouble()).isGreaterThan(0.9);
    assertThat(lines.get(0).at("/held_out/domains/hard").asDouble()).isZero();
    assertThat(lines.get(5).at("/held_out/pass_at_1").asDouble())
        .isGreaterThan(lines.get(0).at("/held_out/pass_at_1").asDouble());
    lines.forEach(line -> ((ObjectNode) line).remove("held_out"));
    assertThat(lines.subList(1, 6)).isEqualTo(plain.lines(TrainingLogs.METRICS));
    assertThat(
            lines.get(1).get("domain_weights").valueStream().mapToDouble(JsonNode::asDouble).sum())
        .isCloseTo(1, within(1e-9));
  }

  @ParameterizedTest
  @CsvSource({"'', 0", "1 1 1, 0", "1 2 3 4 5 6, 0", "1 1 1 1 1 1 1, 0.75", "1 2 3 4 1 2 3 4, 0.2"})
  void repetitionIsTheShareOfRepeatedRunsOfFour(String tokens, double expected) {
    assertThat(
            ExperienceBatch.repetition(
                Pattern.compile("\\d")
                    .matcher(tokens)
                    .results()
                    .mapToInt(digit -> Integer.parseInt(digit.group()))
                    .toArray()))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "a | 1 | 1 | temperature = 0.3 | 100% of the answers were right: the problems are too easy",
        "g | 7 | 7 | temperature = 0.3 | 100% of the answers were wrong: the problems are too hard",
        "a | 1 | 7 | temperature = 0.3 | the same text. Raise train.temperature, now 0.3",
        "a | 1 | 1 | max-tokens = 1 | Raise train.max-tokens, now 1",
        "aaaaaaaaaaaaaaaaaaaaaaaaa | 1 | 1 | rollouts = 2 | cut off by the model's context",
        "n | 1 | 1 | temperature = 0.3 | No answer could be read",
        "a | {{ | {{ | temperature = 0.3 | 100% of the rollouts got no verdict (bad_reference)"
      })
  void aStageWithNothingToLearnSaysWhyByItsThirdStepAndAgainOnResuming(
      String question, String even, String odd, String keys, String cause) throws IOException {
    Dataset dead =
        TinyStage.dataset(
            folder, 6, at -> TinyStage.problem("p" + at, "d", question, at % 2 == 0 ? even : odd));
    TinyStage stage =
        new TinyStage(folder, model, dead, UNIFORM + "steps = 5, checkpoint-every = 3, " + keys);
    assertThatThrownBy(() -> stage.train(3)).isInstanceOf(TinyStage.Stopped.class);
    assertThat(stage.notes).singleElement().asString().contains("steps 1 to 3: 0 of 18", cause);
    assertThatThrownBy(() -> stage.train(4)).isInstanceOf(TinyStage.Stopped.class);
    stage.notes.clear();
    assertThat(stage.train().warnings()).singleElement().asString().contains(cause);
    assertThat(stage.notes).hasSize(2).last().asString().contains(cause);
  }

  @Test
  void aStageThatRunsOutOfSignalLaterSaysSoOnce() throws IOException {
    Dataset even = TinyStage.dataset(folder, 6, number -> TinyStage.mixed("p", 3 * number + 1));
    String keys = "steps = 50, problems-per-step = 20, rollouts = 2, learning-rate = 0.005";
    assertThat(new TinyStage(folder, model, even, keys).train().warnings())
        .singleElement()
        .asString()
        .contains("too easy")
        .doesNotContain("steps 1 to");
  }
}
