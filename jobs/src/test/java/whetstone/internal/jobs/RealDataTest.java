package whetstone.internal.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.core.Json;
import whetstone.internal.curation.source.RecordReader;
import whetstone.internal.jobs.spark.runtime.SharedSpark;
import whetstone.internal.storage.fs.Location;

@EnabledIfEnvironmentVariable(
    named = "WHETSTONE_DATA",
    matches = ".+",
    disabledReason = "needs the public data")
@ExtendWith(SharedSpark.class)
class RealDataTest {
  @TempDir Path folder;

  private static Path data(String file) {
    return Path.of(System.getenv("WHETSTONE_DATA"), file);
  }

  @Test
  void dedupeDropsOnlyTrueCopiesFromTheLogicCorpora() {
    Outcome.succeed(
        "ingest",
        data("corpora/proofwriter.json.gz"),
        data("corpora/logical-deduction.json.gz"),
        data("corpora/prontoqa.json.gz"),
        "--out",
        folder.resolve("in"));
    List<JsonNode> rows = Outcome.kept(folder.resolve("in"));
    assertThat(rows).hasSize(4700);
    Outcome.succeed("dedupe", folder.resolve("in"), "--out", folder.resolve("out"));
    assertThat(Outcome.kept(folder.resolve("out")))
        .hasSize((int) rows.stream().map(row -> row.get("prompt")).distinct().count());
  }

  @Test
  void everyPublicFileNeedsNoFlagsAndLosesFewRows() {
    JsonNode summary =
        Outcome.succeed(
                "ingest",
                data("corpora"),
                data("benchmarks"),
                "--out",
                folder.resolve("in"),
                "--json")
            .json();
    // One answer is cut off inside a brace.
    assertThat(summary.at("/reasons/unreadable_answer").asInt()).isEqualTo(1);
    assertThat(summary.get("dropped").asInt()).isLessThan(40);
    assertThat(
            Stream.of("limr", "mbpp", "humaneval", "ifeval")
                .map(name -> summary.at("/domains/" + name).asInt()))
        .containsExactly(1389, 974, 164, 541);
  }

  @Test
  void aVerlParquetFileNeedsNoFlags() {
    Outcome.succeed(
        "ingest", data("corpora/deepscaler-verl.parquet"), "--out", folder.resolve("in"));
    assertThat(Outcome.kept(folder.resolve("in")))
        .hasSizeGreaterThan(1000)
        .allMatch(
            row ->
                row.at("/prompt/0/role").asText().equals("user")
                    && row.get("metadata").asText().contains("data_source"));
  }

  @Test
  void limReproducesItsAuthorsScriptOnARealHistory() throws IOException {
    Path history = data("histories/deepscaler-rewards.jsonl.gz");
    Set<String> ids = new LinkedHashSet<>();
    RecordReader.open(Location.of(history.toString()), List.of())
        .forEachRemaining(record -> ids.add(record.fields().get("id").asText()));
    Path problems =
        Files.write(
            folder.resolve("problems.jsonl"),
            ids.stream()
                .map(
                    id ->
                        Json.object()
                            .put("question", "Problem " + id)
                            .put("answer", id)
                            .put("index", id)
                            .toString())
                .toList());
    Outcome.succeed("ingest", problems, "--out", folder.resolve("in"));
    assertThat(
            Outcome.of(
                    "select",
                    folder.resolve("in"),
                    "--method",
                    "lim",
                    "--history",
                    history,
                    "--out",
                    folder.resolve("out"))
                .err())
        .contains("Only 0 of the 1209 ids");
    Outcome.succeed(
        "select",
        folder.resolve("in"),
        "--method",
        "lim",
        "--history",
        history,
        "--id-field",
        "index",
        "--out",
        folder.resolve("out"));
    assertThat(
            Outcome.kept(folder.resolve("out")).stream()
                .sorted(Comparator.comparing(row -> -row.get("score").asDouble()))
                .map(
                    row ->
                        String.format(
                            Locale.ROOT,
                            "%s %.4f",
                            row.get("answer").asText(),
                            row.get("score").asDouble())))
        .hasSize(575)
        .startsWith("416 0.9409", "964 0.9395", "569 0.9388");
    Outcome.succeed(
        "select",
        folder.resolve("in"),
        "--method=variance",
        "--count=3",
        "--history=" + history,
        "--id-field=index",
        "--out=" + folder.resolve("varied"));
    assertThat(Outcome.kept(folder.resolve("varied")))
        .map(
            row -> row.get("answer").asText() + " " + Math.round(row.get("score").asDouble() * 1e4))
        .containsExactlyInAnyOrder("124 3679", "267 3334", "131 3254");
  }
}
