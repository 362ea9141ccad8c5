package whetstone.internal.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static whetstone.internal.jobs.Browsed.texts;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import whetstone.internal.core.Json;

/** Checks what a reader sees of a real run, and of folders made up from it, all in one browser. */
@EnabledIfEnvironmentVariable(named = "WHETSTONE_PYTHON", matches = ".+")
@EnabledIfEnvironmentVariable(named = "WHETSTONE_CHROMIUM", matches = ".+")
class ReportBrowserTest extends ReportedRun {
  private static JsonNode page;
  private static JsonNode deduped;
  private static JsonNode warmedUp;
  private static JsonNode longRun;
  private static JsonNode leaky;

  @BeforeAll
  static void browse() throws IOException, InterruptedException {
    Path dataset = copy("opened").resolve("dedupe");
    Path stageless = copy("stageless");
    Outcome.succeed("run", folder.resolve("run.conf"), "--out", stageless, "--set", "stages=null");
    Path lengthened = MadeUpResults.lengthen(copy("lengthened"));
    Path leaks = MadeUpResults.leaks(folder.resolve("leaks"));
    for (Path madeUp : List.of(dataset, lengthened, leaks)) {
      reportOn(madeUp);
    }
    List<JsonNode> pages =
        Browsed.open(
            List.of(run, dataset, stageless, lengthened, leaks),
            List.of("CAFE  cups", "reworded", "(.*"));
    page = pages.get(0);
    deduped = pages.get(1);
    warmedUp = pages.get(2);
    longRun = pages.get(3);
    leaky = pages.get(4);
  }

  private static JsonNode chart(JsonNode shown, String title) {
    return new Browsed(shown.get("charts")).chart(title);
  }

  @Test
  void itIsDrawnOfflineAndTextStaysText() throws IOException {
    assertThat(deduped.get("sections").fieldNames())
        .toIterable()
        .containsExactly("headline", "funnel", "conflicts");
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
        .contains("keptplain, row 33droppedplain, row 4777");
    assertThat(page.get("rows"))
        .contains(Json.tree(List.of("<b>quiz", "2", "1", "50.0%", "0", "1")));
    assertThat(page.at("/chosen/text").asText())
        .contains("Entropy", "second")
        .doesNotContain("first");
    Browsed charts = new Browsed(page.get("charts"));
    charts.assertBarsShow(data(run));
    charts.assertAccuracyIs(
        Outcome.parse(Files.readString(run.resolve("summary.json"))).at("/eval/details/after"));
    charts.assertCurvesShow(Files.readAllLines(run.resolve("metrics.jsonl")), DOMAINS);
  }

  @Test
  void aPointNamesItsStageAndTheStepsThatItAverages() {
    JsonNode rate = chart(longRun, "Pass rate");
    assertThat(rate.get("tip").asText()).containsPattern("^first, mean of steps \\d+–\\d+; share");
    assertThat(texts(rate.get("readings")))
        .contains(
            "first, mean of steps 601–605; share correct: 60.3%",
            "second, phase 1, step 4; share correct: 0.4%");
    assertThat(longRun.get("rows"))
        .contains(
            Json.tree(List.of("second, phase 2", "3", "5–6", "1", "0.5% step 5", "0.6% step 6")));
  }

  @Test
  void eachHeldOutFigureIsShownAtItsOwnStep() {
    JsonNode rate = chart(longRun, "Pass rate");
    assertThat(texts(rate.get("keys"))).containsExactly("first", "second", "held-out pass@1");
    assertThat(texts(rate.get("readings")))
        .contains("first, step 0; held-out pass@1: 0%", "first, step 900; held-out pass@1: 45%");
    assertThat(rate.get("shapes"))
        .filteredOn(shape -> shape.get("fill").asText().equals("#1c2530"))
        .hasSize(10);
  }

  @Test
  void aLaterPhaseIsInTheFunnelAndTheCurves() {
    assertThat(texts(page.get("steps")))
        .endsWith("stages/second/phase 25 in · 3 kept · 2 dropped: not_hardest 2");
    assertThat(chart(page, "Rows kept and dropped at each step").get("last").asText())
        .isEqualTo("second/phase 2; in: 5; kept: 3; not_hardest: 2");
    assertThat(page.at("/chosen/text").asText())
        .contains("phase 2 of second, on 3 problems from step 5");
    assertThat(texts(chart(page.get("chosen"), "Entropy").get("labels"))).contains("phase 2");
  }

  @Test
  void theKeyboardReadsEveryChart() {
    assertThat(page.get("charts"))
        .hasSizeGreaterThan(10)
        .allSatisfy(
            chart -> {
              assertThat(chart.get("tabbed").asText()).contains(": ").doesNotContain(" | ");
              assertThat(chart.get("last").asText())
                  .contains(": ")
                  .isNotEqualTo(chart.get("tabbed").asText());
              assertThat(chart.get("escaped").asText()).isEmpty();
            });
    assertThat(chart(page, "Held-out pass@1").get("tabbed").asText())
        .matches("all problems; before GRPO: .*% \\(.*% to .*%\\); after GRPO: .*");
  }

  @Test
  void theFilterAndFindAndPrintingReachEveryLeakOfThePage() throws IOException {
    JsonNode listed = data(folder.resolve("leaks")).at("/funnel/0/leaks");
    long cafes = listed.valueStream().filter(leak -> leak.toString().contains("café")).count();
    JsonNode states = leaky.get("leaks");
    assertThat(states.at("/opened/visible").asInt()).isEqualTo(4);
    assertThat(cafes).isBetween(5L, listed.size() - 5L);
    assertThat(states.at("/filtered CAFE  cups/status").asText())
        .isEqualTo("Matches: %d of %d sampled rows", cafes, listed.size());
    assertThat(states.at("/filtered reworded/visible").asInt()).isOne();
    assertThat(states.at("/filtered (.*/status").asText()).startsWith("Matches: 0 of");
    assertThat(states.at("/printed/visible").asInt()).isEqualTo(listed.size());
    assertThat(states.at("/found/visible").asInt()).isEqualTo(listed.size());
  }

  @Test
  void showMoreMovesTheFocusToTheFirstNewCard() {
    assertThat(leaky.at("/leaks/more/visible").asInt()).isEqualTo(54);
    assertThat(leaky.at("/leaks/more/focused").asInt()).isEqualTo(4);
  }

  @Test
  void aRewordedLeakIsShownWithItsLikenessAndShorterOverlap() {
    assertThat(leaky.at("/sections/leaks").asText())
        .contains("reworded83% alike in meaning", "holds 90% of the item");
    assertThat(texts(leaky.get("marks"))).contains("ferry crosses the");
  }

  @Test
  void aShortenedPageSaysSoAndKeepsItsCounts() throws IOException {
    assertThat(Files.size(folder.resolve("leaks/report.html"))).isLessThan(5_000_000);
    assertThat(leaky.get("footer").asText()).contains("shortened to keep this page under 5 MB");
    assertThat(leaky.at("/sections/leaks").asText())
        .containsPattern("A sample of \\d+ of the 900 dropped rows");
    assertThat(page.get("footer").asText()).doesNotContain("shortened");
  }

  @Test
  void warningsAreTextAndThoseLeftOutAreCounted() {
    assertThat(longRun.at("/sections/warnings").asText())
        .contains("Warning 0 " + IMAGE, "Showing 256 of 300 warnings.");
    assertThat(longRun.at("/sections/headline").asText()).doesNotContain("No warnings");
    assertThat(deduped.at("/sections/headline").asText()).contains("No warnings");
  }

  @Test
  void theHeadlineExplainsItsMarginAndKeepsHeldOutLeaksApart() {
    assertThat(longRun.at("/sections/headline").asText())
        .contains("+20.0 points has a 95% margin of error of 9.8 points either way")
        .doesNotContain("±", "may be chance");
    assertThat(texts(page.get("tiles")))
        .contains(
            "Benchmark items leaked | 1 of 2 | 1 row dropped",
            "Held-out problems leaked | 0 of 6 | 0 rows dropped");
  }

  @Test
  void aDroppedExampleGivesItsReasonInWordsAndTheCopyThatWasKept() {
    assertThat(texts(page.get("cards")))
        .anyMatch(
            card ->
                card.contains(
                    "it repeats an earlier problem.kept copy%s, row 1%s 0+1"
                        .formatted(SCRIPT, SCRIPT)))
        .anyMatch(card -> card.contains("The chance that its pass rate lies within 0.2..0.8 is"))
        .noneMatch(
            card -> Stream.of("score:", "duplicate_of", "of input").anyMatch(card::contains));
  }

  @Test
  void aRecipeWithNoStagesDoesNotSpeakOfGrpo() {
    assertThat(warmedUp.get("sections").toString())
        .contains("Supervised warm-up", "after the warm-up")
        .doesNotContain("GRPO");
  }

  @Test
  void aDarkSystemGetsADarkPageWithLightLabels() {
    assertThat(page.at("/charts/0/paper").asText()).isEqualTo("#ffffff");
    for (JsonNode chart : page.at("/phone/charts")) {
      assertThat(chart.get("paper").asText()).matches("#([01].){3}");
      assertThat(texts(chart.get("inks")))
          .isNotEmpty()
          .allMatch(ink -> ink.matches("#([a-f].){3}"));
      assertThat(chart.get("shapes").toString()).doesNotContain("#1c2530", "#ffffff", "#000000");
    }
  }

  @Test
  void onAPhoneIntervalsShowAndATapElsewhereHidesATooltip() {
    JsonNode phone = page.get("phone");
    new Browsed(phone.get("charts")).assertMarkersLeaveIntervalsClear("#e69f00");
    assertThat(phone.get("tapped").asText()).startsWith("all problems; before GRPO");
    assertThat(phone.get("touched elsewhere").asText()).isEmpty();
    assertThat(phone.get("tapped elsewhere").asText()).isEmpty();
  }
}
