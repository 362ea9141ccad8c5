package whetstone.internal.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import whetstone.internal.jobs.spark.runtime.SharedSpark;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.files.ScratchModel;
import whetstone.internal.storage.dataset.ParquetRows;
import whetstone.internal.storage.fs.Location;

@ExtendWith(SharedSpark.class)
class StagesTest {
  private static final String COMMON =
      """
      scratch-model { layers = 1, hidden = 16, heads = 2, context = 128 }
      generation.max-tokens = 2
      train { steps = 1, problems-per-step = 8, rollouts = 2, sampler { method = domain-aware, every = 2 } }
      """;

  private static final String CURRICULUM =
      """
      stages = [
        {
          name = probed, dataset = ${problems}, probe { epochs = 2, rollouts = 3 }
          select = [{ method = random, count = 17 }, { method = lim, count = 9 }, { method = variance, count = 4 }]
        }
        { name = easy, from = probed, select { method = easy-to-hard, part = 1, parts = 2, keep-truncated = true } }
        { name = rest, from = easy/estimate, select { method = easy-to-hard, part = 2, parts = 2, keep-truncated = true } }
        {
          name = hard, dataset = ${problems}, train.rollouts = 5
          select { method = hard-focus, shortlist = 6, count = 2, keep-unsolved = true, keep-truncated = true }
        }
      ]
      """;

  private static final String EXTERNAL =
      """
      stages = [
        { name = big, dataset = ${problems}, select { method = random, count = 20 }, external {} }
        { name = next, from = big, select { method = variance, count = 1 } }
      ]
      """;

  @TempDir Path folder;

  private Outcome train(String stages, String... overrides) throws IOException {
    Path problems = folder.resolve("problems");
    if (!Files.exists(problems)) {
      Measured.dataset(problems, 36, 1);
    }
    String recipe = COMMON + stages.replace("${problems}", "\"" + problems + "\"");
    List<Object> arguments =
        new ArrayList<>(
            List.of(
                "train",
                Files.writeString(folder.resolve("r.conf"), recipe),
                "--out",
                folder.resolve("run")));
    Stream.of(overrides).forEach(override -> arguments.addAll(List.of("--set", override)));
    return Outcome.of(arguments.toArray());
  }

  private Path stage(String path) {
    return folder.resolve("run/stages").resolve(path);
  }

  private List<String> column(String dataset, String name) {
    return Outcome.kept(stage(dataset)).stream().map(row -> row.get(name).asText()).toList();
  }

  private List<JsonNode> lines(String file) throws IOException {
    return Files.readAllLines(stage(file)).stream().map(Outcome::parse).toList();
  }

  private JsonNode summary(Outcome outcome) throws IOException {
    assertThat(outcome.status()).as(outcome.err()).isZero();
    return Outcome.parse(Files.readString(folder.resolve("run/summary.json")));
  }

  @Test
  void selectorsComposeWithProbesAndEstimates() throws IOException {
    JsonNode tokens = summary(train(CURRICULUM)).get("tokens");

    Map<Integer, List<String>> epochs =
        lines("probed/probe/rewards.jsonl").stream()
            .collect(
                Collectors.groupingBy(
                    line -> line.get("epoch").asInt(),
                    Collectors.mapping(line -> line.get("id").asText(), Collectors.toList())));
    List<String> probed = column("probed/select-1", "id");
    assertThat(epochs.get(1)).hasSize(17).containsExactlyInAnyOrderElementsOf(probed);
    assertThat(epochs.get(2)).containsExactlyInAnyOrderElementsOf(probed);
    assertThat(column("probed/dataset", "id"))
        .hasSize(4)
        .isSubsetOf(column("probed/select-2", "id"));

    assertThat(stage("rest/estimate")).doesNotExist();
    assertThat(column("rest/dataset", "id"))
        .hasSize(2)
        .doesNotContainAnyElementsOf(column("easy/dataset", "id"));

    assertThat(column("hard/select-1", "passes"))
        .containsExactlyInAnyOrder("0", "0", "0", "0", "1", "1");
    assertThat(column("hard/dataset", "rollouts")).containsExactly("5", "5");

    // Each rollout has one or two tokens.
    assertThat(tokens.get("probes").asInt()).isBetween(5 * 8 * 3, 2 * 5 * 8 * 3);
    assertThat(tokens.get("training").asInt()).isBetween(8 * 11, 2 * 8 * 11);
    assertThat(tokens.get("total").asInt())
        .isEqualTo(
            Stream.of("estimates", "probes", "training")
                .mapToInt(key -> tokens.get(key).asInt())
                .sum());

    Outcome again = train(CURRICULUM, "stages.probed.select.variance.count=4");
    assertThat(summary(again).get("tokens")).isEqualTo(tokens);
    assertThat(again.err().lines()).noneMatch(line -> line.matches(".*: (kept .*|done) in .*"));
  }

  @Test
  void anExternalStageStopsAndGoesOnWithWhatWasTrainedOnItsExport() throws IOException {
    Path trained = folder.resolve("trained");
    new ScratchModel(1, 16, 16, 2, 128).write(trained, 7);
    Path log = Files.writeString(folder.resolve("log.csv"), "id,epoch,reward\nother,1,0\n");
    String model = "stages.big.external.model=" + trained;
    String history = "stages.big.external.history=" + log;
    assertRefused(train(EXTERNAL, model, history), "holds no export");

    Outcome stopped = train(EXTERNAL);
    Path file = Path.of(summary(stopped).at("/waiting/file").asText());
    assertThat(stopped.out())
        .contains("20 problems in " + file, "--set stages.big.external.model=");
    assertThat(stage("next")).doesNotExist();
    List<JsonNode> rows = Lists.newArrayList(ParquetRows.asJson(Location.of(file.toString())));
    List<String> ids = column("big/dataset", "id");
    assertThat(rows).map(row -> row.get("id").asText()).isEqualTo(ids);
    assertThat(rows.get(3).at("/prompt/0/content").asText())
        .startsWith("Problem " + rows.get(3).at("/reward_model/ground_truth").asText() + "\n\n")
        .contains("\\boxed");

    byte[] exported = Files.readAllBytes(file);
    assertRefused(train(EXTERNAL, "stages.big.select.count=21"), "no longer those exported");
    assertRefused(train(EXTERNAL, "seed=5", model, history), "no longer those exported");
    assertThat(file).hasBinaryContent(exported);
    assertRefused(train(EXTERNAL, model), "external.history is missing");
    assertRefused(train(EXTERNAL, model, history), "Only 0 of the 1 ids");

    List<String> table = new ArrayList<>(List.of("id,epoch,reward"));
    ids.forEach(
        id -> table.addAll(List.of(id + ",1,0", id + ",2," + (id.equals(ids.get(5)) ? 1 : 0.5))));
    Files.write(log, table);
    String untrained =
        "stages.big.external.model=" + folder.resolve("run/scratch-model/checkpoint");
    assertRefused(train(EXTERNAL, untrained, history), "cannot be told from");
    JsonNode summary = summary(train(EXTERNAL, model, history, "stages.next.estimate.rollouts=1"));
    assertThat(summary.has("waiting")).isFalse();
    assertThat(column("next/dataset", "id")).containsExactly(ids.get(5));
    assertThat(column("next/dataset", "policy"))
        .containsExactly(ModelFiles.open(trained.toString()).fingerprint());
  }

  @Test
  void theModelThatWasTrainedElsewhereNeedNoLongerBeThere() throws IOException {
    Path before = folder.resolve("before");
    Path after = folder.resolve("after");
    new ScratchModel(1, 16, 16, 2, 128).write(before, 1);
    new ScratchModel(1, 16, 16, 2, 128).write(after, 2);
    String stages = "stages = [{ name = big, dataset = ${problems}, external {} }]";
    assertThat(summary(train(stages, "model=" + before)).at("/waiting/stage").asText())
        .isEqualTo("big");
    Location.of(before.toString()).delete();
    JsonNode summary =
        summary(train(stages, "model=" + before, "stages.big.external.model=" + after));
    assertThat(summary.get("model").asText()).isEqualTo(after.toString());
    assertThat(summary.get("warnings")).isEmpty();

    // A dry run does not need it either.
    Outcome plan =
        Outcome.succeed(
            "train",
            folder.resolve("r.conf"),
            "--out",
            folder.resolve("run"),
            "--dry-run",
            "--set=model=" + before,
            "--set=stages.big.external.model=" + after);
    assertThat(plan.out()).containsPattern("stages/big/export +kept\n");
  }

  private static void assertRefused(Outcome outcome, String message) {
    assertThat(outcome.status()).as(outcome.err()).isEqualTo(2);
    assertThat(outcome.err()).contains(message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "stages.probed.probe=null | no probe or earlier stage",
        "stages.probed.probe.steps=3 | unknown key stages.0.probe.steps",
        "stages.probed.probe.rollouts=1 | probe.rollouts must be from 2",
        "stages.easy.probe.epochs=1 | would go unused",
        "stages.easy.from=probed/estimate | cannot be probed/estimate",
        "stages.easy.select.shortlist=9 | only for the method hard-focus",
        "stages.hard.select.shortlist=1 | shortlist must be from 2",
        "stages.probed.select.band.count=1 | select has no band (found: random, lim, variance)",
        "stages.probed.select.0.cuont=1 | The nearest is count"
      })
  void aWrongStageIsRefusedBeforeAnyWork(String override, String message) throws IOException {
    train(CURRICULUM, override).assertRefused(message);
    assertThat(folder.resolve("run")).doesNotExist();
  }
}
