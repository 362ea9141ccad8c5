package whetstone.internal.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.core.Json;
import whetstone.internal.jobs.spark.runtime.SharedSpark;
import whetstone.internal.storage.fs.Location;

@ExtendWith(SharedSpark.class)
class ExplainTest {
  private static final String LEAK =
      "A baker sells 17 loaves each morning and 26 each evening for nine days. How many loaves is that?";
  private static final String CAFE = "Tom’s café has \\frac{1}{2} of 8 cups.\nHow many?";

  @TempDir static Path folder;
  private static Path run;

  private static String row(String question, String answer) {
    return Json.object().put("question", question).put("answer", answer).toString();
  }

  @BeforeAll
  static void runARecipe() throws IOException {
    Files.write(
        folder.resolve("a.jsonl"),
        List.of(
            row(CAFE, "4"),
            row("Prove that 7 is prime.", "7"),
            "{\"question\": \"the torn \u001b[2J page",
            row("Quiz: " + LEAK, "387"),
            row("What is 9 squared?", "81"),
            row("Red \u009b31m \u001b]0;title\u0007 \u202etext 5?", "5"),
            "{\"note\": \"a stray remark\", \"answer\": \"1\"}"));
    List<String> sums = new ArrayList<>(List.of("question,answer", "What is 9 squared?,18"));
    IntStream.range(0, 12).forEach(number -> sums.add("Double " + number + "," + 2 * number));
    sums.add("Double 3,6");
    Files.write(folder.resolve("b.csv"), sums);
    Files.write(folder.resolve("quiz.jsonl"), List.of(row("Name 3.", "3"), row(LEAK, "387")));
    Files.write(folder.resolve("held.jsonl"), List.of(row(CAFE, "4")));
    Path recipe =
        Files.writeString(
            folder.resolve("r.conf"),
            """
            sources = [{path = "DIR/a.jsonl"}, {path = "DIR/b.csv"}]
            benchmarks = [{path = "DIR/quiz.jsonl"}]
            held-out.path = "DIR/held.jsonl"
            scratch-model { layers = 1, hidden = 16, heads = 2, context = 256 }
            generation.max-tokens = 2
            stages = [
              { name = all, estimate.rollouts = 2, train { steps = 4, problems-per-step = 7, rollouts = 2 } }
              { name = few, select { method = random, count = 3 }, external {} }
            ]
            """
                .replace("DIR", folder.toString()));
    run = folder.resolve("run");
    Outcome.succeed("run", recipe, "--out", run);
  }

  private static JsonNode stories(Path where, String query) {
    return Outcome.succeed("explain", where, query, "--json").json().path("stories");
  }

  private static JsonNode event(JsonNode story, String name) {
    return story
        .path("events")
        .valueStream()
        .filter(event -> event.path("folder").asText().equals(name))
        .findFirst()
        .orElseThrow();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "7 is prime | a.jsonl, line 2 | Dropped as proof",
        "the torn | a.jsonl, line 3 | Dropped as broken_row: it cannot be read",
        "stray remark | a.jsonl, line 7 | Dropped as no_prompt",
        "a baker | a.jsonl, line 4 | it holds 100% of item 2 of the benchmark quiz.jsonl",
        "what is 9 squared? | b.csv, line 2 | the copy that was kept has another answer, \"81\"",
      })
  void saysWhereADroppedRowCameFromAndWhy(String query, String from, String why) {
    assertThat(Outcome.succeed("explain", run, query).out()).contains(from, why, "was dropped by");
  }

  @Test
  void copiesShareAnIdAndEachHasItsOriginAndTheSurvivorsFate() {
    String id = stories(run, "Double 3").path(0).path("id").asText();
    JsonNode stories = stories(run, id.substring(0, 7).toUpperCase(Locale.ROOT));
    assertThat(stories.valueStream().map(story -> story.path("from").asText()))
        .containsExactly("b.csv, line 6", "b.csv, line 15");
    assertThat(stories.at("/1/outcome").asText()).isEqualTo("dropped");
    assertThat(stories.at("/1/survivor/from").asText()).isEqualTo("b.csv, line 6");
    assertThat(stories.at("/1/survivor/says").asText()).isEqualTo("It was trained on in all.");
  }

  @Test
  void everyProblemsFiguresAreThoseThatTheRunStored() throws IOException {
    List<JsonNode> history =
        Files.readAllLines(run.resolve("stages/all/rewards.jsonl")).stream()
            .map(Outcome::parse)
            .toList();
    List<JsonNode> chosen = Outcome.kept(run.resolve("stages/few/dataset"));
    JsonNode cut =
        Outcome.parse(
                Outcome.dropped(run.resolve("stages/few/dataset")).get(0).path("evidence").asText())
            .path("cut");
    List<JsonNode> measured = Outcome.kept(run.resolve("stages/all/estimate"));
    assertThat(measured).hasSize(14);
    for (JsonNode row : measured) {
      JsonNode story = stories(run, row.path("id").asText()).path(0);
      assertThat(event(story, "stages/all/estimate").at("/estimate/pass_high"))
          .isEqualTo(row.path("pass_high"));
      assertThat(event(story, "stages/all").path("draws").asLong())
          .isPositive()
          .isEqualTo(history.stream().filter(line -> line.get("id").equals(row.get("id"))).count());
      assertThat(event(story, "stages/few/dataset").path("cut")).isEqualTo(cut);
      assertThat(story.path("events").findValuesAsText("step").contains("export"))
          .isEqualTo(chosen.stream().anyMatch(kept -> kept.get("id").equals(row.get("id"))));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        CAFE,
        "TOM'S  CAFE\u0301",
        "of 8\u00a0cups. how many",
        "\\frac {1} {2}",
        "caf\\u00e9 has \\\\frac{1}{2} of 8 cups.\\nHow"
      })
  void textMatchesAsItIsPastedAndAHeldOutFileHasAStoryOfItsOwn(String pasted) {
    assertThat(
            stories(run, pasted)
                .valueStream()
                .map(story -> story.path("from").asText() + " " + story.path("outcome").asText()))
        .containsExactly("a.jsonl, line 1 dropped", "held.jsonl, line 1 held_out");
  }

  @Test
  void severalMatchesAreListedUnlessOneIsTheWholeText() {
    JsonNode answer = Outcome.succeed("explain", run, "double", "--json").json();
    assertThat(answer.path("matches").asInt()).isEqualTo(13);
    assertThat(answer.path("candidates")).hasSize(10);
    assertThat(answer.path("stories")).isEmpty();
    assertThat(Outcome.succeed("explain", run, "Double", "1").out())
        .contains("b.csv, line 4")
        .doesNotContain("Double 10");
  }

  @Test
  void aDatasetIsToldWithThoseBesideItThatItWasMadeFrom() {
    JsonNode story = stories(run.resolve("dedupe"), "a baker").path(0);
    assertThat(story.path("events").findValuesAsText("folder")).containsExactly("ingest", "dedupe");
    assertThat(story.path("outcome").asText()).isEqualTo("kept");
    assertThat(stories(run.resolve("stages/few/dataset"), "Double 7").at("/0/from").asText())
        .isEqualTo("record 10 of b.csv");
  }

  @Test
  void aStepIsNamedByWhatItIsAndNotByItsFolder() {
    Path unique = folder.resolve("unique");
    Location.of(run + "/dedupe").copyTo(Location.of(unique.toString()));
    assertThat(stories(unique, "Double 3").at("/1/says").asText())
        .isEqualTo("It was dropped by dedupe.");
  }

  @Test
  void noControlCodeReachesTheTerminal() {
    for (Outcome outcome :
        List.of(
            Outcome.of("explain", run, "31m"),
            Outcome.of("explain", run, "31m", "--json"),
            Outcome.of("explain", run, "torn"),
            Outcome.of("explain", run, "none \u001b[2J"))) {
      assertThat(outcome.out() + outcome.err())
          .containsIgnoringCase("\\u001b")
          .doesNotContain("\u001b", "\u009b", "\u0007", "\u202e");
    }
    assertThat(stories(run, "31m").at("/0/text").asText()).startsWith("Red \u009b31m \u001b]");
  }

  @Test
  void wrongInputIsRefused() {
    Outcome.of("explain", run, "no such words").assertRefused("No problem in", "no such words");
    Outcome.of("explain", run, " ").assertRefused("id, or some of its text");
    Outcome.of("explain", folder, "a").assertRefused("neither a run nor a finished dataset");
    Outcome.of("explain", folder.resolve("none"), "a").assertRefused("does not exist");
  }
}
