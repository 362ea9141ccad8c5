package whetstone.internal.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static whetstone.internal.jobs.Browsed.texts;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.core.Console;
import whetstone.internal.core.Json;
import whetstone.internal.jobs.recipe.Pipeline;
import whetstone.internal.jobs.spark.runtime.SharedSpark;
import whetstone.internal.report.html.Report;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.fs.Location;

/** The report of one real run, all of whose texts and names are hostile to a web page. */
@ExtendWith(SharedSpark.class)
class ReportTest {
  private static final String SCRIPT = "</script><script>ran=1</script>";
  private static final String IMAGE = "<img src=x onerror=ran=1>";
  private static final String ODD = "<!-- <script \u2028 &lt; %s $1";
  private static final List<String> DOMAINS = List.of("{a}{b|c}", IMAGE, "__proto__");
  private static final String ITEM =
      "A tram leaves the depot with 31 riders and 4 get off. How many stay?";

  private static final String RECIPE =
      """
      sources = [{ path = "%1$s/corpus.jsonl", domain-field = topic, instruction = "" }]
      benchmarks = [{ path = "%1$s/quiz.jsonl", name = "<b>quiz" }]
      held-out.size = 6
      scratch-model { layers = 1, hidden = 16, heads = 2, context = 160 }
      generation.max-tokens = 2
      eval.rollouts = 2
      warm-up.steps = 3
      train { steps = 4, problems-per-step = 3, rollouts = 2, eval-every = 2 }
      stages = [
        { name = first, estimate { import = "%1$s/rollouts.jsonl", id-field = key, rollouts = 4 }
          select { method = band, band = "0.2..0.8" } }
        { name = second, limit = 5 }
      ]
      """;

  @TempDir static Path folder;
  private static Path run;

  /** Problem n has the answer n + 1, and n % 5 of its 4 rollouts give it. */
  @BeforeAll
  static void run() throws IOException {
    List<String> corpus = new ArrayList<>();
    List<String> rollouts = new ArrayList<>();
    for (int n = 0; n < 45; n++) {
      corpus.add(row(n, "%s %d+1".formatted(n % 2 == 0 ? SCRIPT : ODD, n), "" + (n + 1)));
      for (int number = 0; number < 4; number++) {
        String response = IMAGE + SCRIPT + " \\boxed{%d}".formatted(number < n % 5 ? n + 1 : 0);
        rollouts.add(Json.object().put("id", n).put("response", response).toString());
      }
    }
    corpus.add(row(45, SCRIPT + " 0+1", "1"));
    corpus.add(row(46, SCRIPT + " 2+1", "77"));
    corpus.add(row(47, ODD + "\n" + ITEM, "27"));
    corpus.add(row(48, "No answer here", ""));
    corpus.add("{broken " + SCRIPT);
    Files.write(folder.resolve("corpus.jsonl"), corpus);
    Files.write(folder.resolve("rollouts.jsonl"), rollouts);
    Files.write(
        folder.resolve("quiz.jsonl"),
        List.of(row(0, ITEM, "27"), row(1, "Name the largest prime under one thousand.", "997")));
    run = folder.resolve("run");
    Outcome.succeed(
        "run",
        Files.writeString(folder.resolve("run.conf"), RECIPE.formatted(folder)),
        "--out",
        run);
  }

  private static String row(int key, String question, String answer) {
    return Json.object()
        .put("key", key)
        .put("question", question)
        .put("answer", answer)
        .put("solution", answer)
        .put("data_source", key % 4 == 0 ? SCRIPT : "plain")
        .put("topic", DOMAINS.get(key % 3))
        .toString();
  }

  private static JsonNode data(Path reported) throws IOException {
    String page = Files.readString(reported.resolve("report.html"));
    int start = page.indexOf('>', page.indexOf("id=\"data\"")) + 1;
    return Outcome.parse(page.substring(start, page.indexOf('<', start)));
  }

  private static JsonNode reportOn(Path reported) throws IOException {
    assertThat(Outcome.succeed("report", reported).out()).isEqualTo(reported + "/report.html\n");
    return data(reported);
  }

  private static Path copy(String name) {
    Location.of(run.toString()).copyTo(Location.of(folder.resolve(name).toString()));
    return folder.resolve(name);
  }

  @Test
  void countsBySourceAndReasonAreThoseOfTheRows() throws IOException {
    JsonNode funnel = data(run).get("funnel");
    assertThat(funnel.findValuesAsText("step"))
        .containsExactly(
            "ingest", "dedupe", "split", "decontam", "sample", "estimate", "select", "sample");
    for (JsonNode step : funnel) {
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

  @Test
  @EnabledIfEnvironmentVariable(named = "WHETSTONE_PYTHON", matches = ".+")
  @EnabledIfEnvironmentVariable(named = "WHETSTONE_CHROMIUM", matches = ".+")
  void aBrowserDrawsItOfflineAndTextStaysText() throws IOException, InterruptedException {
    Path dataset = copy("opened").resolve("dedupe");
    reportOn(dataset);
    List<JsonNode> pages = Browsed.open(run, dataset);
    assertThat(pages.get(1).get("sections").fieldNames())
        .toIterable()
        .containsExactly("headline", "funnel", "conflicts");
    JsonNode page = pages.get(0);
    assertThat(page.get("sections").fieldNames())
        .toIterable()
        .containsExactly(
            "warnings",
            "headline",
            "accuracy",
            "funnel",
            "leaks",
            "conflicts",
            "pass-rates",
            "training");
    assertThat(texts(page.get("texts")))
        .contains(
            SCRIPT + " 0+1",
            ODD + "\n" + ITEM,
            ITEM,
            "{broken " + SCRIPT,
            IMAGE + SCRIPT + " \\boxed{0}");
    assertThat(texts(page.get("marks")))
        .containsExactly(ITEM.replace("?", ""), ITEM.replace("?", ""));
    assertThat(page.at("/sections/conflicts").asText())
        .containsPattern("kept[0-9a-f]{32}3dropped[0-9a-f]{32}77");
    assertThat(page.get("rows"))
        .contains(Json.tree(List.of("<b>quiz", "2", "1", "50.0%", "0", "1")));
    assertThat(page.at("/choices/0").asText())
        .contains("Entropy", "second")
        .doesNotContain("first");
    Browsed charts = new Browsed(page.get("charts"));
    charts.assertBarsShow(data(run));
    charts.assertAccuracyIs(
        Outcome.parse(Files.readString(run.resolve("summary.json"))).at("/eval/details/after"));
    charts.assertCurvesShow(Files.readAllLines(run.resolve("metrics.jsonl")), DOMAINS);
  }
}
