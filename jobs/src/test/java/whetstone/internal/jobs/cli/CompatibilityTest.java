package whetstone.internal.jobs.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.examples.Expander;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.compressors.xz.XZCompressorInputStream;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;
import whetstone.internal.core.Json;
import whetstone.internal.core.KeySpec;
import whetstone.internal.jobs.Outcome;
import whetstone.internal.jobs.recipe.Pipeline;
import whetstone.internal.jobs.recipe.Recipe;
import whetstone.internal.jobs.recipe.RecipeFile;
import whetstone.internal.jobs.spark.runtime.SharedSpark;
import whetstone.internal.storage.fs.Location;

/**
 * What the release b226619 stored, and what was written for it, must work in every later one.
 * src/test/compatibility/make made the archive with that release.
 */
@ExtendWith(SharedSpark.class)
class CompatibilityTest {
  @TempDir static Path folder;

  @BeforeAll
  static void unpack() throws IOException {
    try (var tar =
        new TarArchiveInputStream(
            new XZCompressorInputStream(
                CompatibilityTest.class.getResourceAsStream("/b226619.tar.xz")))) {
      new Expander().expand(tar, folder);
    }
  }

  private static Outcome run(String name) {
    return Outcome.succeed(
        "run",
        folder.resolve("recipe.conf"),
        "--out",
        folder.resolve(name),
        "--json",
        "--set",
        "sources.sums.path=" + folder.resolve("sums.csv"));
  }

  private static List<String> lines(String file) throws IOException {
    return Files.readAllLines(folder.resolve(file));
  }

  /** When each step of a run was finished, and with which key. */
  private static Map<Path, String> markers(String run) throws IOException {
    Map<Path, String> markers = new TreeMap<>();
    try (Stream<Path> files = Files.walk(folder.resolve(run))) {
      for (Path file :
          files
              .filter(each -> each.endsWith("step.json") || each.endsWith("manifest.json"))
              .toList()) {
        markers.put(
            folder.resolve(run).relativize(file),
            Files.getLastModifiedTime(file)
                + " "
                + Outcome.parse(Files.readString(file)).get("key"));
      }
    }
    return markers;
  }

  /** The path of every field. */
  private static Set<String> fields(JsonNode json) {
    Set<String> fields = new TreeSet<>();
    json.properties()
        .forEach(
            field -> {
              fields.add(field.getKey());
              fields(field.getValue()).forEach(inner -> fields.add(field.getKey() + "." + inner));
            });
    if (json.isArray()) {
      json.forEach(item -> fields.addAll(fields(item)));
    }
    return fields;
  }

  @Test
  void aFinishedRunIsSkipped() throws IOException {
    Map<Path, String> before = markers("finished");
    JsonNode summary = run("finished").json();
    assertThat(markers("finished")).hasSizeGreaterThan(25).isEqualTo(before);
    JsonNode old = Outcome.parse(lines("run.json").get(0));
    assertThat(fields(summary)).containsAll(fields(old));
    Stream.of("funnel", "eval", "tokens")
        .forEach(key -> assertThat(summary.get(key)).isEqualTo(old.get(key)));
  }

  @Test
  void anInterruptedRunGoesOnFromItsCheckpoint() throws IOException {
    Map<Path, String> before = markers("interrupted");
    List<String> metrics = lines("interrupted/stages/last/metrics.jsonl").subList(0, 3);
    assertThat(run("interrupted").err()).contains("stages/last: resuming after step");
    Map<Path, String> after = markers("interrupted");
    assertThat(after).containsAllEntriesOf(before).hasSameSizeAs(markers("finished"));
    assertThat(lines("interrupted/stages/last/metrics.jsonl"))
        .hasSize(12)
        .startsWith(metrics.toArray(String[]::new));
  }

  @Test
  void commandLinesFindTheirOutputsUpToDateAndPrintTheSameFields() throws IOException {
    Map<Path, String> before = markers("steps");
    Iterator<String> printed = lines("printed.jsonl").iterator();
    for (String command : lines("commands.txt")) {
      Outcome outcome =
          Outcome.succeed(
              Stream.of((command + " --json").split(" "))
                  .map(word -> word.replace("DIR", folder.toString()))
                  .toArray());
      assertThat(fields(outcome.json()))
          .as(command)
          .containsAll(fields(Outcome.parse(printed.next())));
    }
    assertThat(markers("steps")).hasSize(10).isEqualTo(before);
  }

  @Test
  void everyFlagIsStillTaken() throws IOException {
    Map<String, CommandLine> commands = Cli.parser().getSubcommands();
    List<String> flags = lines("flags.txt");
    assertThat(flags)
        .hasSizeGreaterThan(100)
        .allSatisfy(
            line -> {
              String[] words = line.split("[ =]");
              assertThat(commands.get(words[0]).getCommandSpec().findOption(words[1]).arity().min())
                  .isEqualTo(flags.contains(words[0] + " " + words[1] + "=") ? 1 : 0);
            });
  }

  @Test
  void everyKeyIsStillTaken() throws IOException {
    assertThat(lines("keys.txt")).hasSizeGreaterThan(20);
    for (String line : lines("keys.txt")) {
      for (String block :
          Splitter.on(',').trimResults().split(StringUtils.substringBefore(line, "|"))) {
        List<KeySpec> keys = Pipeline.keys();
        for (String name : block.equals("top level") ? new String[0] : block.split("\\.")) {
          keys = KeySpec.only(keys, name).get(0).within();
        }
        assertThat(KeySpec.names(keys))
            .as(block)
            .containsAll(
                Splitter.on(',').trimResults().split(StringUtils.substringAfter(line, "|")));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"quickstart", "drive", "limr", "rulereasoner", "tulu3", "deepmath"})
  void itsRecipesAreStillRead(String name) throws IOException {
    Path file = folder.resolve("conf/" + name + ".conf");
    List<String> paths =
        Pattern.compile("--set (\\S+\\.path=)")
            .matcher(Files.readString(file))
            .results()
            .map(key -> key.group(1) + folder.resolve("quiz.jsonl"))
            .toList();
    assertThatCode(() -> new Recipe(RecipeFile.read(file, paths), Location.of(folder + "/unused")))
        .doesNotThrowAnyException();
  }

  @Test
  void aPlugInThatWasCompiledAgainstItStillScores() throws IOException {
    Path rows =
        Files.write(
            folder.resolve("rows.jsonl"),
            Stream.of("a ba", "a ab", "a ", " b")
                .map(row -> row.split(" ", -1))
                .map(
                    row ->
                        Json.tree(
                                Map.of("verifier", "suffix", "answer", row[0], "response", row[1]))
                            .toString())
                .toList());
    Process verify =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path")
                    + File.pathSeparator
                    + folder.resolve("plugin"),
                "whetstone.Whetstone",
                "verify",
                "--require=suffix:2:Suffix",
                rows.toString())
            .redirectErrorStream(true)
            .start();
    assertThat(verify.inputReader(UTF_8).lines())
        .map(Outcome::parse)
        .map(verdict -> verdict.get("status").asText() + " " + verdict.get("reward"))
        .containsExactly("correct 0.5", "wrong 0.5", "no_answer 0.0", "bad_reference 0.0");
  }
}
