package whetstone.internal.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.core.Json;
import whetstone.internal.model.files.ScratchModel;

class CommandsTest {
  private static final String STORY =
      "A baker wakes early every morning and prepares 24 loaves for the market in the old town square, where her regular customers wait before the bell rings. She sells 9 of them to the school across the river. How many loaves are left?";

  @TempDir Path folder;

  private Path file(String name, String... questionsAndAnswers) throws IOException {
    return Files.write(
        folder.resolve(name),
        Lists.partition(List.of(questionsAndAnswers), 2).stream()
            .map(
                row ->
                    Json.object().put("question", row.get(0)).put("answer", row.get(1)).toString())
            .toList());
  }

  private Path ingest(Path file) {
    Outcome.succeed("ingest", file, "--out", folder.resolve("ingested"));
    return folder.resolve("ingested");
  }

  @Test
  void dedupeDropsCopiesAcrossFilesAgainstTheirSurvivors() throws IOException {
    Path first =
        file(
            "a.jsonl",
            "What is 2+3?",
            "6",
            STORY,
            "15",
            "What is 2*3?",
            "6",
            STORY.replace("left", "sold"),
            "15");
    Path second =
        file(
            "b.jsonl",
            "what is 2 + 3",
            "5",
            "What is 2+3?",
            "5",
            STORY.replace("prepares", "bakes"),
            "15");
    Outcome.succeed("ingest", first, second, "--out", folder.resolve("in"));
    JsonNode summary =
        Outcome.succeed("dedupe", folder.resolve("in"), "--out", folder.resolve("out"), "--json")
            .json();
    assertThat(Stream.of("read", "kept", "dropped").map(count -> summary.get(count).asInt()))
        .containsExactly(7, 4, 3);
    List<JsonNode> kept = Outcome.kept(folder.resolve("out"));
    assertThat(Outcome.dropped(folder.resolve("out")))
        .map(
            row ->
                row.get("reason").asText()
                    + " "
                    + Outcome.parse(row.get("evidence").asText()).get("duplicate_of"))
        .containsExactly(
            "conflicting_answer " + kept.get(3).get("id"),
            "exact_copy " + kept.get(3).get("id"),
            "near_copy " + kept.get(0).get("id"));
    assertThat(kept.get(3).get("answer").asText()).isEqualTo("5");
  }

  @Test
  void decontamGivesEvidenceAndIsRedoneWhenABenchmarkChanges() throws IOException {
    Path corpus = ingest(file("corpus.jsonl", "Try this one. " + STORY, "15", "What is 2+3?", "5"));
    Object[] command = {
      "decontam",
      corpus,
      "--benchmark",
      file("test.jsonl", "Unrelated", "", STORY, ""),
      "--out",
      folder.resolve("clean")
    };
    Outcome.succeed(command);
    assertThat(Outcome.dropped(folder.resolve("clean")))
        .singleElement()
        .extracting(row -> row.get("evidence").asText())
        .asString()
        .contains("\"benchmark\":\"test.jsonl\",\"item\":2,\"score\":1.0,\"matched\":\"A baker");
    assertThat(Outcome.succeed(command).err()).contains("up to date");
    file("test.jsonl", "What is 2+3?", "", STORY, "");
    Outcome.succeed(command);
    assertThat(Outcome.kept(folder.resolve("clean"))).isEmpty();
    Files.writeString(folder.resolve("test.jsonl"), "{broken\n", StandardOpenOption.APPEND);
    Outcome.of(command).assertRefused("line 3", "leaks would go unseen");
  }

  @Test
  void aBandStopsRolloutsEarlyAndTruncationIsReported() throws IOException {
    Path problems = ingest(file("a.jsonl", "2+3", "987654321", "2+4", "987654321"));
    Path model = folder.resolve("model");
    new ScratchModel(1, 16, 16, 2, 128).write(model, 1);
    Outcome estimate =
        Outcome.succeed(
            "estimate",
            problems,
            "--model",
            model,
            "--out",
            folder.resolve("rates"),
            "--rollouts",
            64,
            "--band",
            "0.1..0.9",
            "--max-tokens",
            4);
    assertThat(estimate.err()).contains("hit max-tokens");
    assertThat(Outcome.kept(folder.resolve("rates")).get(0).get("rollouts").asInt()).isEqualTo(16);
    assertThat(
            Outcome.succeed(
                    "select",
                    folder.resolve("rates"),
                    "--method",
                    "band",
                    "--out",
                    folder.resolve("band"),
                    "--json")
                .json()
                .at("/reasons/mostly_truncated")
                .asInt())
        .isEqualTo(2);
    assertThat(
            Outcome.succeed("eval", problems, "--model", model, "--max-tokens", 4, "--json")
                .json()
                .get("unreadable")
                .asDouble())
        .isEqualTo(1);
  }

  @Test
  void verifyPrintsAVerdictForEachLineInOrder() throws IOException {
    Path cases =
        Files.writeString(
            folder.resolve("cases"),
            """
            {"verifier": "math", "answer": 5, "response": "#### 5"}

            {"verifier": "label", "answer": "yes", "response": "I wonder."}
            {"verifier": "math", "answer": null, "response": "5"}
            """);
    assertThat(Outcome.succeed("verify", cases).out())
        .isEqualTo(
            """
            {"correct":true,"reward":1.0,"extracted":"5","status":"correct"}
            {"correct":false,"reward":0.0,"extracted":null,"status":"no_answer"}
            {"correct":null,"reward":0.0,"extracted":null,"status":"bad_reference"}
            """);
  }

  @Test
  void generatedProblemsIngestWithoutFlags() throws IOException {
    Path generated =
        Files.writeString(
            folder.resolve("deduction.jsonl"),
            Outcome.succeed("generate", "deduction", "--count", 20, "--seed", 3).out());
    assertThat(Outcome.kept(ingest(generated)))
        .hasSize(20)
        .allMatch(row -> row.get("domain").asText().equals("deduction"));
  }

  @Test
  void wrongInputIsOneMessageAndWritesNothing() throws IOException {
    Path problems = file("a.jsonl", "2+3", "5");
    Path dataset = ingest(problems);
    Path out = folder.resolve("out");
    Outcome.of("ingest", folder.resolve("b.jsonl"), "--out", out)
        .assertRefused("b.jsonl does not exist");
    Outcome.of("ingest", problems, "--out", out, "--answer-field", "sol")
        .assertRefused("no field sol (found: question, answer)");
    Outcome.of("ingest", problems, "--out", out, "--verifier", "maths")
        .assertRefused("nearest is math");
    Outcome.of("ingest", problems).assertRefused("--out");
    Outcome.of("dedupe", folder, "--out", out).assertRefused("not a finished dataset");
    Outcome.of("select", dataset, "--method", "band", "--out", out).assertRefused("Run estimate");
    Outcome.of("select", dataset, "--method", "band", "--count", 3, "--out", out)
        .assertRefused("--count");
    Outcome.of("estimate", dataset, "--model", folder, "--out", out).assertRefused("config.json");
    Outcome.of("estimate", dataset, "--model", folder, "--out", out, "--band", "0.9..0.1")
        .assertRefused("LOW..HIGH");
    assertThat(out).doesNotExist();
    Outcome.of("ingest", problems, "--out", folder).assertRefused("did not write");
    Outcome.of("dedupe", dataset, "--out", dataset).assertRefused("being read");
    assertThat(Outcome.kept(dataset)).hasSize(1);
  }
}
