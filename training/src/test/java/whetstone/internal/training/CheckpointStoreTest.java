package whetstone.internal.training;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.model.files.ScratchModel;
import whetstone.internal.sampling.online.Sampler;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.TrainingLogs;
import whetstone.internal.storage.fs.Location;

class CheckpointStoreTest {
  /** Epochs of 6 draws end within a step and between steps. Phases end after steps 4 and 6. */
  private static final String PHASES =
      """
      steps = 4, then = [{ hardest = 4, steps = 2 }, { hardest = 2, steps = 2 }]
      problems-per-step = 4, rollouts = 3, learning-rate = 0.002
      """;

  private static final String OPTIONS =
      "refill = 2, replay = 0.3, warm-up-groups = 5, eval-every = 3, format-reward = 0.1\n";

  @TempDir static Path shared;
  private static Path model;
  private static Dataset problems;
  private static Dataset others;

  @TempDir Path folder;

  @BeforeAll
  static void prepare() throws IOException {
    model = TinyStage.guesser();
    problems = TinyStage.dataset(shared, 6, number -> TinyStage.mixed("p", number));
    others = TinyStage.dataset(shared, 5, number -> TinyStage.mixed("o", number));
  }

  static Stream<String> recipes() {
    return Stream.concat(
        Sampler.Options.METHODS.records().keySet().stream()
            .map(name -> OPTIONS + "sampler.method = " + name),
        Stream.of(
            "sampler.every = 2, shuffle-rewards = true, kl = 0.1, mini-batches = 2, passes = 2, lora-rank = 2"));
  }

  private TinyStage stage(String name, String keys) throws IOException {
    TinyStage stage = new TinyStage(folder.resolve(name), model, problems, PHASES + keys);
    return keys.contains(OPTIONS) ? stage.replaying(others).measuring(others) : stage;
  }

  @ParameterizedTest
  @MethodSource("recipes")
  void aStageResumedAfterEveryStepEndsLikeAnUnbrokenOne(String keys) throws IOException {
    TinyStage whole = stage("whole", keys);
    GrpoTrainer.Result expected = whole.train();
    assertThat(expected.updates()).isGreaterThan(2);

    TinyStage broken = stage("broken", keys + ", checkpoint-every = 1");
    for (int step = 1; step <= 8; step++) {
      stop(broken, step);
      litter(broken.folder, step);
    }
    assertThat(broken.train()).isEqualTo(expected);
    assertThat(broken.notes).filteredOn(note -> note.contains("resuming after step")).hasSize(7);
    assertThat(broken.weights()).hasSameBinaryContentAs(whole.weights());
    for (String log : List.of(TrainingLogs.METRICS, TrainingLogs.REWARDS)) {
      assertThat(broken.folder.resolve(log)).hasSameBinaryContentAs(whole.folder.resolve(log));
    }
    assertThat(broken.folder.resolve("resume").toFile().list())
        .containsExactlyInAnyOrder("state.json", "step-7");
  }

  private static void stop(TinyStage stage, int step) {
    assertThatThrownBy(() -> stage.train(step)).isInstanceOf(TinyStage.Stopped.class);
  }

  /** What a kill leaves while it writes a line, or the checkpoint of {@code step}. */
  private static void litter(Path stage, int step) throws IOException {
    Files.writeString(stage.resolve(TrainingLogs.REWARDS), "{\"id\":", StandardOpenOption.APPEND);
    Path tensors = Files.createDirectories(stage.resolve("resume/step-" + step));
    Files.writeString(tensors.resolve("learner.safetensors"), "cut");
    Files.writeString(stage.resolve("resume/state.json.partial"), "{\"format_ver");
  }

  private TinyStage stoppedAfterTwoSteps() throws IOException {
    TinyStage stage = stage("stage", "checkpoint-every = 2");
    stop(stage, 3);
    return stage;
  }

  @Test
  void aCheckpointOfOtherSettingsIsNotResumed() throws IOException {
    Path stage = stoppedAfterTwoSteps().folder;
    List<String> notes = new ArrayList<>();
    assertThat(
            new CheckpointStore(
                    new LocalWorkspace(Location.of(stage.toString())), "key", 1, notes::add)
                .step())
        .isEqualTo(2);
    assertThat(
            new CheckpointStore(
                    new LocalWorkspace(Location.of(stage.toString())), "other", 1, notes::add)
                .step())
        .isZero();
    assertThat(notes.get(1)).contains("starting again");
    assertThat(stage.resolve("resume")).doesNotExist();
    assertThat(stage.resolve("set-aside/1/resume/step-2/learner.safetensors")).exists();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "resume/state.json | {\"format_version\":2} | Upgrade Whetstone",
        "resume/state.json | {\"format_ver | state.json is damaged. Delete",
        "resume/state.json | '' | state.json is damaged. Delete",
        "resume/step-2/learner.safetensors | cut | learner.safetensors is missing or cut short",
        "rewards.jsonl | {} | rewards.jsonl is missing or cut short"
      })
  void whatCannotBeResumedIsRefusedAndKept(String file, String content, String message)
      throws IOException {
    TinyStage stage = stoppedAfterTwoSteps();
    Files.writeString(stage.folder.resolve(file), content);
    assertThatThrownBy(stage::train)
        .isInstanceOf(InputException.class)
        .hasMessageContaining(message);
    assertThat(stage.lines(TrainingLogs.METRICS)).hasSize(3);
    assertThat(stage.folder.resolve("resume/step-2/learner.safetensors")).exists();
  }

  /** No rollout of this model is right, so all 40 problems tie. */
  @Test
  void aLaterPhaseBreaksTiesBySeedAndNotByRow() throws IOException {
    new ScratchModel(1, 4, 4, 1, 16).write(folder.resolve("model"), 1);
    Dataset many = TinyStage.dataset(folder, 40, number -> TinyStage.mixed("p", number));
    TinyStage stage =
        new TinyStage(
            folder.resolve("ties"),
            folder.resolve("model"),
            many,
            "steps = 1, then = [{ hardest = 10, steps = 2 }], problems-per-step = 40, rollouts = 2, checkpoint-every = 1");
    stage.train();
    JsonNode kept =
        Json.parse(Files.readString(stage.folder.resolve("resume/state.json")))
            .at("/curriculum/pool/kept");
    assertThat(kept)
        .hasSize(10)
        .anyMatch(row -> row.get(0).asInt() < 20)
        .anyMatch(row -> row.get(0).asInt() >= 20);
  }

  @Test
  void byDefaultSlowCheckpointsAreWrittenMoreRarely() throws IOException {
    AtomicLong seconds = new AtomicLong();
    CheckpointStore checkpoints =
        new CheckpointStore(
            new LocalWorkspace(Location.of(folder.toString())),
            "key",
            0,
            note -> {},
            () -> Duration.ofSeconds(seconds.get()).toNanos());
    seconds.set(29);
    assertThat(checkpoints.due(1)).isFalse();
    seconds.set(30);
    assertThat(checkpoints.due(2)).isTrue();
    try (MetricsLogger logger = new MetricsLogger(folder, "tiny", (done, detail) -> {})) {
      checkpoints.save(2, logger, Json.object(), tensors -> seconds.addAndGet(10));
    }
    seconds.set(539);
    assertThat(checkpoints.due(3)).isFalse();
    seconds.set(540);
    assertThat(checkpoints.due(4)).isTrue();
  }

  /** Stopped after step 6, with a checkpoint of step 5. Its model guesses, and is never right. */
  @Test
  void aFormat1CheckpointResumes() throws IOException {
    new ScratchModel(1, 4, 4, 1, 16).write(folder.resolve("model"), 1);
    String keys =
        PHASES
            + OPTIONS
            + "lora-rank = 1, entropy-bonus = 0.1, sampler.every = 2, checkpoint-every = 1";
    TinyStage whole =
        new TinyStage(folder.resolve("whole"), folder.resolve("model"), problems, keys)
            .replaying(others);
    TinyStage stored =
        new TinyStage(folder.resolve("stored"), folder.resolve("model"), problems, keys)
            .replaying(others);
    Path fixture = Path.of("src/test/resources/resume-format-1");
    try (Stream<Path> files = Files.walk(fixture)) {
      for (Path file : files.skip(1).toList()) {
        Files.copy(file, stored.folder.resolve(fixture.relativize(file)));
      }
    }
    // The unbroken stage must break its phases' ties by row too, as the stored one began to.
    stop(whole, 2);
    Path state = whole.folder.resolve("resume/state.json");
    Files.writeString(state, Files.readString(state).replace("\"seeded_ties\":true,", ""));
    whole.train();
    assertThat(stored.train().warnings()).first().asString().contains("max-tokens");
    assertThat(stored.notes.get(0)).endsWith("resuming after step 5");
    assertThat(stored.lines(TrainingLogs.METRICS)).hasSize(8);
    assertThat(stored.lines(TrainingLogs.REWARDS)).isEqualTo(whole.lines(TrainingLogs.REWARDS));
  }

  /** Run folders of earlier releases stay finished only while this stays the same. */
  @Test
  void defaultsAndTheCheckpointIntervalLeaveTheKeyAsItWas() {
    assertThat(Json.tree(TinyStage.settings("steps = 5, checkpoint-every = 2")).toString())
        .isEqualTo(
            """
            {"phases":[{"hardest":2147483647,"steps":5}],"problems_per_step":32,"rollouts":8,\
            "sampling":{"max_tokens":3,"temperature":1.0,"top_p":1.0},\
            "sampler":{"method":"domain-aware","smoothing":0.5,"temperature":0.3,"target":1.0,\
            "floor":0.1,"every":8},"optimiser":{"learning_rate":0.0000010,"micro_batch_tokens":2048},\
            "scoring":{},"format_reward":0.0,"shuffle_rewards":false}""");
  }
}
