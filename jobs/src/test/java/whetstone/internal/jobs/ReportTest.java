package whetstone.internal.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import whetstone.internal.core.Console;
import whetstone.internal.core.Json;
import whetstone.internal.jobs.recipe.Pipeline;
import whetstone.internal.report.html.Report;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.fs.Location;

/** Checks the data in the report of a real run, and of damaged or unfinished copies of it. */
class ReportTest extends ReportedRun {
  @Test
  void countsBySourceAndReasonAreThoseOfTheRows() throws IOException {
    JsonNode funnel = data(run).get("funnel");
    assertThat(funnel.findValuesAsText("step"))
        .containsExactly(
            "ingest",
            "dedupe",
            "split",
            "decontam",
            "sample",
            "estimate",
            "select",
            "sample",
            "phase");
    for (JsonNode step : Iterables.filter(funnel, step -> !step.has("first_step"))) {
      Path dataset = run.resolve(step.get("label").asText());
      Map<String, Integer> expected = new HashMap<>();
      for (JsonNode row : Iterables.concat(Outcome.kept(dataset), Outcome.dropped(dataset))) {
        expected.merge(row.get("source").asText() + row.path("reason").asText(), 1, Integer::sum);
      }
      Map<String, Integer> reported = new HashMap<>();
      for (JsonNode source : step.get("sources")) {
        String name = source.get("name").asText();
        reported.put(name, source.get("kept").asInt());
        source.get("reasons").forEachEntry((why, rows) -> reported.put(name + why, rows.asInt()));
      }
      assertThat(Maps.filterValues(reported, rows -> rows > 0))
          .as("%s", dataset)
          .isEqualTo(expected);
      step.get("reasons")
          .fieldNames()
          .forEachRemaining(
              why -> assertThat(step.get("examples").findValuesAsText("reason")).contains(why));
    }
  }

  @Test
  void histogramsAndRolloutsAreThoseOfTheEstimate() throws IOException {
    JsonNode estimate = data(run).at("/estimates/0");
    assertThat(estimate.get("band")).hasToString("{\"low\":0.2,\"high\":0.8}");
    assertThat(estimate.get("domains")).hasSize(3);
    for (JsonNode domain : estimate.get("domains")) {
      assertThat(domain.get("kept"))
          .isEqualTo(bars(Outcome.kept(run.resolve("stages/first/dataset")), domain));
      assertThat(domain.get("dropped"))
          .isEqualTo(bars(Outcome.dropped(run.resolve("stages/first/dataset")), domain));
    }
    List<String> stored =
        Outcome.succeed("show", run.resolve("stages/first/estimate"), "--rollouts").lines().stream()
            .map(line -> line.get("id") + describe(line, line.get("response")))
            .toList();
    assertThat(estimate.get("samples")).hasSize(18);
    for (JsonNode sample : estimate.get("samples")) {
      assertThat(sample.get("lines"))
          .hasSize(4)
          .allMatch(
              line -> stored.contains(sample.get("id") + describe(line, line.at("/response/0"))));
    }
  }

  private static String describe(JsonNode line, JsonNode response) {
    return List.of(line.get("number"), line.get("correct"), line.get("status"), response)
        .toString();
  }

  private static JsonNode bars(List<JsonNode> rows, JsonNode domain) {
    int[] bars = new int[5];
    rows.stream()
        .filter(row -> row.get("domain").equals(domain.get("name")))
        .forEach(row -> bars[row.get("passes").asInt()]++);
    return Json.tree(bars);
  }

  @Test
  void theCommandWritesWhatTheRunWrote() throws IOException {
    JsonNode written = data(run);
    Files.delete(run.resolve("report.html"));
    assertThat(reportOn(run)).isEqualTo(written);
    assertThat(written.get("warnings"))
        .isNotEmpty()
        .isEqualTo(Outcome.parse(Files.readString(run.resolve("summary.json"))).get("warnings"));
  }

  @Test
  void aKilledRunIsReportedAsFarAsItWent() throws IOException {
    Path killed = copy("killed");
    for (String gone : List.of("summary.json", "stages/first/step.json", "stages/second")) {
      Location.of(killed.resolve(gone).toString()).delete();
    }
    Path log = killed.resolve("stages/first/metrics.jsonl");
    String whole = Files.readString(log);
    Files.writeString(log, whole.substring(0, whole.length() - 20));
    JsonNode report = reportOn(killed);
    assertThat(report.at("/warnings/0").asText()).contains("has not ended");
    assertThat(report.at("/training/stages")).hasSize(1);
    assertThat(report.at("/training/stages/0/steps").asInt()).isEqualTo(3);
    assertThat(report.at("/accuracy/all").fieldNames()).toIterable().containsExactly("before");
  }

  @Test
  void aDamagedShardIsNamedAndDoesNotFailARun() throws IOException {
    Path damaged = copy("damaged");
    Dataset dedupe = Dataset.open(Location.of(damaged + "/dedupe"));
    String shard = "dedupe/" + dedupe.manifest().droppedShards().get(0).path();
    Files.writeString(damaged.resolve(shard), "PAR1");
    Outcome.of("report", damaged).assertRefused(shard);
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    Report.writeOrWarn(
        Location.of(damaged.toString()),
        Pipeline::describe,
        new Console(new PrintStream(err, true, UTF_8)));
    assertThat(err.toString(UTF_8)).contains("results are in " + damaged, shard);
  }

  @Test
  void aDeletedStoreCostsOnlyTheSamples() throws IOException {
    Path estimate = copy("storeless").resolve("stages/first/estimate");
    Location.of(estimate + "/rollouts").delete();
    JsonNode rates = reportOn(estimate).at("/estimates/0");
    assertThat(rates.get("samples")).isEmpty();
    assertThat(rates.at("/notes/0").asText()).contains("rollouts", "does not exist");
    assertThat(rates.at("/all/problems").asInt()).isEqualTo(Outcome.kept(estimate).size());
  }

  @Test
  void rescoredRolloutsShowTheirNewVerdicts() throws IOException {
    Path estimate = copy("rescored").resolve("stages/first/estimate");
    Outcome.succeed(
        "estimate",
        run.resolve("decontam"),
        "--import",
        folder.resolve("rollouts.jsonl"),
        "--id-field",
        "key",
        "--verifier",
        "constraints",
        "--out",
        estimate);
    assertThat(reportOn(estimate).at("/estimates/0/samples").findValuesAsText("status"))
        .containsOnly("bad_reference");
  }

  @Test
  void whatAnEarlierRecipeLeftInTheFolderIsNotReported() throws IOException {
    Path again = copy("again");
    Path recipe = folder.resolve("run.conf");
    Outcome.succeed("run", recipe, "--out", again, "--set", "stages.first.external={}");
    assertThat(data(again).at("/warnings/0").asText()).contains("external stage first");
    assertThat(data(again).at("/training/stages")).isEmpty();
    Outcome.succeed(
        "run",
        recipe,
        "--out",
        again,
        "--set",
        "stages=null",
        "--set",
        "warm-up=null",
        "--set",
        "scratch-model=null");
    assertThat(data(again).get("funnel")).hasSize(4);
    assertThat(data(again).at("/warm_up/stages")).isEmpty();
    assertThat(data(again).has("accuracy")).isFalse();
  }

  @Test
  void anythingElseIsRefused() {
    Outcome.of("report", folder).assertRefused("neither a run nor a finished dataset");
    Outcome.of("report", folder.resolve("nowhere")).assertRefused("nowhere does not exist");
  }
}
