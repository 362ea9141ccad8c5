package whetstone.internal.training;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Message;
import whetstone.internal.curation.Origin;
import whetstone.internal.curation.Problem;
import whetstone.internal.curation.Row;
import whetstone.internal.curation.Settings;
import whetstone.internal.curation.dataset.ArrowTable;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.ShardWriter;
import whetstone.internal.curation.dataset.Step;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.model.Request;
import whetstone.internal.model.Rollout;
import whetstone.internal.model.Sampling;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.files.ScratchModel;
import whetstone.internal.model.train.TrainableModel;
import whetstone.internal.sampling.Posterior;
import whetstone.internal.verify.FormatReward;
import whetstone.internal.verify.Scoring;

/** A real model, small enough to learn one sum from rewards in seconds. */
class GrpoTest {
  private static final Sampling SAMPLING = new Sampling(3, 1, 1);

  @TempDir Path folder;

  private ArrowTable table(String name, List<Problem> problems) throws IOException {
    Location location = Location.of(folder.resolve(name).toString());
    Step step = new Step("test", 1, Json.object());
    Dataset.begin(location, step);
    return new ArrowTable(
        Dataset.commit(
            location,
            step,
            List.of(
                new ShardWriter(location, 0, 0).write(problems.stream().map(Row::kept).iterator())),
            Json.object()));
  }

  /** The answer is always 3, whatever the solution says. */
  private static Problem problem(int number) {
    return new Problem(
        "id" + number,
        new Origin(0, number),
        "",
        "d",
        List.of(Message.user("1+2")),
        "",
        "math",
        "3",
        "" + number,
        "{}",
        null,
        null);
  }

  private static double passRate(TrainableModel decoder) {
    Request request =
        new Request(Scoring.DEFAULT.pose(problem(0)), LongStream.range(0, 400).boxed().toList());
    List<List<Rollout>> sampled = decoder.generate(List.of(request), SAMPLING);
    return Group.of(
            sampled.get(0),
            Group.score(List.of(problem(0)), sampled, Scoring.DEFAULT).get(0),
            new FormatReward(0))
        .passRate();
  }

  @ParameterizedTest
  @CsvSource({"false, 0, 0.9, 1", "false, 0.25, 0.9, 1", "true, 0, 0, 0.3"})
  void rewardsTeachTheAnswerUnlessTheyAreShuffled(
      boolean shuffled, double format, double least, double most) throws IOException {
    new ScratchModel(1, 32, 64, 2, 16).write(folder.resolve("model"), 1);
    try (TrainableModel decoder =
            new TrainableModel(ModelFiles.open(folder.resolve("model").toString()));
        ArrowTable guesses =
            table("guesses", IntStream.range(0, 10).mapToObj(GrpoTest::problem).toList());
        Journal journal = new Journal(folder, "test", (done, detail) -> {})) {
      WarmUp.of(
              Settings.flags(Map.of("steps", 100, "problems-per-step", 10, "learning-rate", 0.01)))
          .train(decoder, guesses, Scoring.DEFAULT, 1, journal);
      assertThat(passRate(decoder)).isBetween(0.04, 0.16);
      Settings settings =
          Settings.flags(
              Map.of(
                  "steps",
                  60,
                  "problems-per-step",
                  10,
                  "learning-rate",
                  0.002,
                  "shuffle-rewards",
                  shuffled,
                  "format-reward",
                  format));
      new Grpo(
              GrpoSettings.of(settings, SAMPLING, Scoring.DEFAULT),
              decoder,
              new Grpo.Problems(guesses, null, null),
              1,
              journal)
          .train(
              new Checkpoints(new Workspace(Location.of(folder.toString())), "key", 0, note -> {}));
      assertThat(passRate(decoder)).isBetween(least, most);
    }
    assertThat(Files.readAllLines(folder.resolve(Journal.REWARDS)))
        .hasSize(600)
        .last()
        .asString()
        .contains("\"epoch\":60");

    // Nearly every guess of the first step is a readable digit, and nearly every one is wrong.
    JsonNode first = Json.parse(Files.readAllLines(folder.resolve(Journal.METRICS)).get(100));
    double passRate = first.get("pass_rate").asDouble();
    assertThat(first.get("reward").asDouble())
        .isCloseTo(format + (1 - format) * passRate, within(0.03));
    double history = 0;
    for (String entry : Files.readAllLines(folder.resolve(Journal.REWARDS)).subList(0, 10)) {
      history += Json.parse(entry).get("reward").asDouble() / 10;
    }
    assertThat(history).isCloseTo(passRate, within(1e-9)).isLessThan(0.2);
  }

  @Test
  void theNextPhaseKeepsTheHardestThatWereEverSolved() throws IOException {
    try (ArrowTable problems =
        table("pool", IntStream.range(0, 4).mapToObj(GrpoTest::problem).toList())) {
      Pool pool = new Pool(problems);
      int[] passes = {7, 0, 3, 1};
      IntStream.range(0, 4).forEach(index -> pool.record(index, new Posterior(passes[index], 8)));
      Pool next = pool.hardest(2);
      assertThat(next.domains()).hasSize(2);
      assertThat(List.of(next.get(0).id(), next.get(1).id())).containsExactly("id2", "id3");
    }
  }
}
