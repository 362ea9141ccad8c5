package whetstone.internal.training;

import com.fasterxml.jackson.databind.JsonNode;
import com.typesafe.config.ConfigFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Message;
import whetstone.internal.curation.Origin;
import whetstone.internal.curation.Problem;
import whetstone.internal.curation.Progress;
import whetstone.internal.curation.Row;
import whetstone.internal.curation.Settings;
import whetstone.internal.curation.dataset.ArrowTable;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.ShardWriter;
import whetstone.internal.curation.dataset.Step;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.model.Sampling;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.files.ScratchModel;
import whetstone.internal.model.train.TrainableModel;
import whetstone.internal.verify.Scoring;

/** A stage that trains a real, tiny model, wired as a run wires it. */
final class TinyStage {
  final Path folder;
  final List<String> notes = new ArrayList<>();
  private final Path model;
  private final GrpoSettings settings;
  private final Dataset problems;
  private @Nullable Dataset replayed;
  private @Nullable HeldOut heldOut;

  /** Stands for a kill at the end of a step, after its logs and before its checkpoint. */
  static final class Stopped extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  TinyStage(Path folder, Path model, Dataset problems, String keys) throws IOException {
    this.folder = Files.createDirectories(folder);
    this.model = model;
    this.problems = problems;
    this.settings = settings(keys);
  }

  static GrpoSettings settings(String keys) {
    Settings train = new Settings(ConfigFactory.parseString(keys).root()).allow(GrpoSettings.KEYS);
    return GrpoSettings.of(
        train,
        new Sampling(train.count("max-tokens", 1, 3), train.number("temperature", 0, 9, 1), 1),
        Scoring.DEFAULT);
  }

  TinyStage replaying(Dataset hard) {
    replayed = hard;
    return this;
  }

  TinyStage measuring(Dataset unseen) {
    heldOut = new HeldOut(unseen.problems(), 4, new Sampling(3, 1, 1), 7);
    return this;
  }

  Grpo.Result train() throws IOException {
    return train(-1);
  }

  Grpo.Result train(int stop) throws IOException {
    Progress progress =
        (step, detail) -> {
          if (step == stop) {
            throw new Stopped();
          }
        };
    Checkpoints checkpoints =
        new Checkpoints(
            new Workspace(Location.of(folder.toString())),
            "key",
            settings.checkpointEvery(),
            notes::add);
    try (TrainableModel decoder = new TrainableModel(ModelFiles.open(model.toString()));
        ArrowTable own = new ArrowTable(problems);
        ArrowTable old = replayed == null ? null : new ArrowTable(replayed);
        Journal journal = new Journal(folder, "tiny", progress, notes::add, checkpoints.logs())) {
      Grpo.Result result =
          new Grpo(settings, decoder, new Grpo.Problems(own, old, heldOut), 1, journal)
              .train(checkpoints);
      decoder.save(folder.resolve("checkpoint"));
      return result;
    }
  }

  Path weights() {
    return folder.resolve("checkpoint/model.safetensors");
  }

  List<JsonNode> lines(String log) throws IOException {
    List<JsonNode> lines = new ArrayList<>();
    for (String line : Files.readAllLines(folder.resolve(log))) {
      lines.add(Json.parse(line));
    }
    return lines;
  }

  /** The questions that {@link #guesser} knows, and what it answers. */
  static final String ALWAYS_1 = "a";

  static final String GUESSES_1_OR_2 = "g";
  static final String SAYS_NOTHING = "n";

  static Path guesser(Path folder) throws IOException {
    new ScratchModel(1, 32, 64, 2, 16).write(folder.resolve("scratch"), 1);
    List<String> questions = List.of(ALWAYS_1, GUESSES_1_OR_2, GUESSES_1_OR_2, SAYS_NOTHING);
    List<String> solutions = List.of("1", "1", "2", "");
    try (TrainableModel decoder =
            new TrainableModel(ModelFiles.open(folder.resolve("scratch").toString()));
        ArrowTable table =
            new ArrowTable(
                dataset(
                    folder, 4, at -> problem("" + at, "d", questions.get(at), solutions.get(at))));
        Journal journal = new Journal(folder, "warm-up", (done, detail) -> {})) {
      WarmUp.of(
              new Settings(
                  ConfigFactory.parseString("steps=150, problems-per-step=4, learning-rate=0.01")
                      .root()))
          .train(decoder, table, Scoring.DEFAULT, 1, journal);
      decoder.save(folder.resolve("guesser"));
    }
    return folder.resolve("guesser");
  }

  static Problem problem(String id, String domain, String question, String answer) {
    return new Problem(
        id,
        new Origin(0, 0),
        "",
        domain,
        List.of(Message.user(question)),
        "",
        "math",
        answer,
        answer,
        "{}",
        null,
        null);
  }

  /** The domains in turn: easy is always right, even is right half the time, and hard never. */
  static Problem mixed(String prefix, int number) {
    return switch (number % 3) {
      case 0 -> problem(prefix + number, "easy", ALWAYS_1, "1");
      case 1 -> problem(prefix + number, "even", GUESSES_1_OR_2, "2");
      default -> problem(prefix + number, "hard", ALWAYS_1, "7");
    };
  }

  static Dataset dataset(Path parent, int size, IntFunction<Problem> problems) throws IOException {
    Location location = Location.of(Files.createTempDirectory(parent, "dataset").toString());
    Step step = new Step("test", 1, Json.object());
    Dataset.begin(location, step);
    return Dataset.commit(
        location,
        step,
        List.of(
            new ShardWriter(location, 0, 0)
                .write(IntStream.range(0, size).mapToObj(problems).map(Row::kept).iterator())),
        Json.object());
  }
}
