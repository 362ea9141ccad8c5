package whetstone.internal.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ObjectArrays;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.examples.Expander;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.compressors.xz.XZCompressorInputStream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.jobs.spark.runtime.SharedSpark;
import whetstone.verify.Verdict;
import whetstone.verify.Verifier;

/** What a changed recipe does to a finished run, and what a dry run says of that beforehand. */
@ExtendWith(SharedSpark.class)
class RerunTest {
  private static final String RECIPE =
      """
      sources = [{ generate = arithmetic, count = 60 }]
      held-out.size = 6
      scratch-model { layers = 1, hidden = 16, heads = 2, context = 64 }
      generation.max-tokens = 4
      warm-up { steps = 30, learning-rate = 0.02, problems-per-step = 8 }
      train { problems-per-step = 4, rollouts = 4, learning-rate = 0.001, entropy-bonus = 0.01 }
      stages = [{ name = one, estimate.rollouts = 1, train { steps = 10, ramp = 0.2 } }]
      """;

  private static final String WEIGHTS = "checkpoint/model.safetensors";

  @TempDir static Path shared;
  @TempDir Path run;

  @BeforeAll
  static void finishARun() throws IOException {
    Outcome.succeed(
        "run", Files.writeString(shared.resolve("r.conf"), RECIPE), "--out", shared.resolve("run"));
  }

  @BeforeEach
  void copyIt() throws IOException {
    FileUtils.copyDirectory(shared.resolve("run").toFile(), run.toFile());
  }

  /** Runs the recipe with these flags and overrides. */
  private Outcome run(String... words) {
    return Outcome.succeed(
        Stream.concat(
                Stream.of("run", shared.resolve("r.conf"), "--out", run),
                Stream.of(words).map(word -> word.startsWith("--") ? word : "--set=" + word))
            .toArray());
  }

  /**
   * The steps that a dry run would not simply keep, and why. It must leave every file as it was.
   */
  private Map<String, String> forecast(String... words) throws IOException {
    Map<Path, FileTime> before = files();
    JsonNode plan =
        run(ObjectArrays.concat(words, new String[] {"--dry-run", "--json"}, String.class)).json();
    assertThat(files()).isEqualTo(before);
    assertThat(plan.get("reruns").size()).isGreaterThan(9);
    Map<String, String> changed = new LinkedHashMap<>();
    plan.get("reruns")
        .forEach(
            step ->
                changed.put(
                    step.get("step").asText(),
                    step.get("action").asText() + ": " + step.get("reason").asText()));
    changed.values().removeIf("kept: "::equals);
    return changed;
  }

  private Map<Path, FileTime> files() throws IOException {
    Map<Path, FileTime> times = new TreeMap<>();
    try (Stream<Path> files = Files.walk(run)) {
      for (Path file : files.toList()) {
        times.put(file, Files.getLastModifiedTime(file));
      }
    }
    return times;
  }

  private List<String> worked(Outcome outcome) {
    return outcome
        .err()
        .lines()
        .filter(line -> line.matches(".*: (kept .*|done) in .*"))
        .map(line -> line.substring(run.toString().length() + 1, line.indexOf(": ")))
        .toList();
  }

  private void edit(String file, Consumer<ObjectNode> change) throws IOException {
    ObjectNode json = (ObjectNode) Outcome.parse(Files.readString(run.resolve(file)));
    change.accept(json);
    Files.writeString(run.resolve(file), json.toString());
  }

  private void assertFirstWeightsIn(String folder) {
    assertThat(run.resolve(folder).resolve(WEIGHTS))
        .hasSameBinaryContentAs(shared.resolve("run/stages/one").resolve(WEIGHTS));
  }

  @Test
  void keysThatChangeNoResultRedoNothing() throws IOException {
    String[] changes = {
      "train.eval-every=2",
      "train.micro-batch-tokens=64",
      "warm-up.micro-batch-tokens=64",
      "verifiers.constraints.reward=fraction"
    };
    assertThat(forecast(changes)).isEmpty();
    Outcome outcome = run(changes);
    assertThat(worked(outcome)).isEmpty();
    assertThat(outcome.err()).contains("keeps the held-out curve that it has");
  }

  @Test
  void theOptionOfAUsedVerifierRedoesWhatItScored() throws IOException {
    assertThat(forecast("verifiers.math.strict=true"))
        .containsOnlyKeys("eval/before", "stages/one/estimate", "stages/one", "eval/after")
        .containsEntry("eval/before", "redone: the options of the verifier math changed")
        .containsEntry("stages/one", "redone: it depends on stages/one/estimate, which is redone");
  }

  @Test
  void replacedWeightsAreSetAsideAndComeBackWithTheirSettings() throws IOException {
    String change = "train.learning-rate=0.002";
    assertThat(forecast(change))
        .containsOnlyKeys("stages/one", "eval/after")
        .containsEntry("stages/one", "redone: learning-rate changed from 0.001 to 0.002");
    assertThat(run(change, "--dry-run").out())
        .containsPattern("ingest +kept\n")
        .containsPattern("stages/one +redone +learning-rate changed");
    assertThat(run(change).err()).contains("set aside in " + run.resolve("stages/one/set-aside/1"));
    assertFirstWeightsIn("stages/one/set-aside/1");

    assertThat(forecast()).containsOnlyKeys("eval/after");
    assertThat(worked(run())).containsExactly("eval/after");
    assertFirstWeightsIn("stages/one");
    assertThat(run.resolve("stages/one/set-aside/2").resolve(WEIGHTS)).exists();
  }

  @Test
  void aChangedWarmUpAndAnEmptiedStageKeepTheirWeights() {
    Outcome outcome =
        run("warm-up.steps=1", "stages.one.select={method = band, band = \"0.99..1\"}");
    assertThat(outcome.err())
        .contains("the warm-up keeps no optimiser state", "stages/one/set-aside/1");
    assertThat(run.resolve("warm-up/set-aside/1").resolve(WEIGHTS))
        .hasSameBinaryContentAs(shared.resolve("run/warm-up").resolve(WEIGHTS));
    assertFirstWeightsIn("stages/one/set-aside/1");
    assertThat(run.resolve("stages/one/checkpoint")).doesNotExist();
  }

  @Test
  void aLongerStageGoesOnFromItsCheckpointAndEqualsAnUnbrokenOne() throws IOException {
    String[] longer = {"stages.one.train.steps=16", "stages.one.train.ramp=0.125"};
    assertThat(forecast(longer[0]).get("stages/one"))
        .startsWith("redone: steps changed from 10 to 16")
        .endsWith("With ramp = 0.125 it would go on after step 8");
    assertThat(forecast(longer).get("stages/one"))
        .startsWith("resumed: after step 8; steps changed");
    assertThat(run(longer).err()).contains("stages/one: resuming after step 8");
    assertFirstWeightsIn("stages/one/set-aside/1");

    Path extended = Files.move(run.resolve("stages/one"), run.resolve("extended"));
    assertThat(run(longer).err()).doesNotContain("resuming");
    for (String file :
        List.of(
            WEIGHTS, "metrics.jsonl", "rewards.jsonl", "step.json", "extend/step-12/state.json")) {
      assertThat(extended.resolve(file))
          .hasSameBinaryContentAs(run.resolve("stages/one").resolve(file));
    }
    assertThat(
            Files.mismatch(
                extended.resolve(WEIGHTS), extended.resolve("set-aside/1").resolve(WEIGHTS)))
        .isNotNegative();
  }

  @Test
  void anInterruptedStageIsSetAsideAndResumesWhenItsSettingsReturn() throws IOException {
    Path stage = run.resolve("stages/one");
    Files.move(stage.resolve("extend/step-8"), stage.resolve("resume"));
    Files.delete(stage.resolve("step.json"));
    FileUtils.deleteDirectory(stage.resolve("checkpoint").toFile());
    assertThat(forecast("train.micro-batch-tokens=64"))
        .containsEntry("stages/one", "resumed: after step 8");

    assertThat(run("train.rollouts=2").err())
        .contains("starting again, as rollouts changed from 4 to 2");
    assertThat(stage.resolve("set-aside/1/resume/step-8")).isNotEmptyDirectory();
    assertThat(run().err()).contains("resuming after step 8");
    assertFirstWeightsIn("stages/one");
  }

  @Test
  void anOlderRevisionIsKeptWithAWarningUntilItIsRefreshed() throws IOException {
    edit("dedupe/manifest.json", json -> json.put("revision", 0));
    for (String file : List.of("step.json", "extend/step-8/state.json")) {
      edit("stages/one/" + file, json -> ((ObjectNode) json.findValue("math")).put("revision", 0));
    }
    Outcome kept = run();
    assertThat(worked(kept)).isEmpty();
    assertThat(kept.err().lines().filter(line -> line.contains("--refresh")))
        .satisfiesExactly(
            line -> assertThat(line).contains("dedupe is kept", "older revision of dedupe"),
            line -> assertThat(line).contains("stages/one is kept", "the verifier math"));
    assertThat(kept.out()).contains("corrected since: dedupe, stages/one.");
    assertThat(forecast("--refresh").get("dedupe")).startsWith("redone: it was made by an older");

    // Dedupe gives the same rows again, so the steps between the two are kept.
    Outcome refreshed = run("--refresh");
    assertThat(worked(refreshed)).containsExactly("dedupe", "stages/one");
    assertThat(refreshed.err()).doesNotContain("resuming");
    assertFirstWeightsIn("stages/one/set-aside/1");
    assertThat(run().err()).doesNotContain("--refresh");
  }

  @Test
  void aUselessBandAndTheKeysOfAnExternalStageAreWarnedOfBeforeAnyWork() {
    String[] changes = {
      "stages.one.estimate.rollouts=4",
      "stages.one.select={method = band, band = \"0.05..0.95\"}",
      "stages.one.external={}",
      "stages.one.train.refill=1"
    };
    String band = "the band 0.05..0.95 can drop nothing";
    String keys = "ignores these keys of its train block: ramp, refill, steps.";
    assertThat(run(ObjectArrays.concat(changes, "--dry-run")).out()).contains(band, keys);
    assertThat(run(changes).err())
        .containsSubsequence(band, keys, "ingest: up to date")
        .contains("the recipe's train block: entropy-bonus,");
  }

  @Test
  void aRunOfTheLastReleaseIsComparedByWhatMatters() throws IOException {
    Path old = run.resolve("old");
    try (var tar =
        new TarArchiveInputStream(
            new XZCompressorInputStream(getClass().getResourceAsStream("/b226619.tar.xz")))) {
      new Expander().expand(tar, Files.createDirectory(old));
    }
    Outcome plan =
        Outcome.succeed(
            "run",
            old.resolve("recipe.conf"),
            "--out",
            old.resolve("finished"),
            "--dry-run",
            "--json",
            "--set=sources.sums.path=" + old.resolve("sums.csv"),
            "--set=stages.band.train.eval-every=0",
            "--set=stages.last.train.eval-every=3",
            "--set=train.micro-batch-tokens=99",
            "--set=verifiers.constraints.reward=fraction");
    assertThat(plan.json().get("reruns"))
        .hasSizeGreaterThan(20)
        .allSatisfy(
            step -> assertThat(step.get("action").asText()).as("%s", step).isEqualTo("kept"));

    Outcome interrupted =
        Outcome.succeed(
            "run",
            old.resolve("recipe.conf"),
            "--out",
            old.resolve("interrupted"),
            "--dry-run",
            "--set=sources.sums.path=" + old.resolve("sums.csv"),
            "--set=stages.last.train.eval-every=3",
            "--set=train.micro-batch-tokens=99");
    assertThat(interrupted.out())
        .containsPattern("stages/last +resumed +after step \\d")
        .containsPattern("eval/after +new");
  }

  @Test
  @Timeout(120)
  void anUnrelatedPlugInRedoesNothing(@TempDir Path plugin) throws IOException {
    Path services = Files.createDirectories(plugin.resolve("META-INF/services"));
    Files.writeString(services.resolve(Verifier.class.getName()), Unrelated.class.getName());
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@../.mvn/test-jvm.options",
                "-cp",
                System.getProperty("java.class.path") + File.pathSeparator + plugin,
                "whetstone.Whetstone",
                "run",
                shared.resolve("r.conf").toString(),
                "--out",
                run.toString(),
                "--set=verifiers.unrelated={}")
            .redirectErrorStream(true)
            .start();
    try {
      assertThat(new String(process.getInputStream().readAllBytes(), UTF_8))
          .contains(
              "ingest: up to date",
              "warm-up: up to date",
              "stages/one: up to date",
              "eval/after: up to date")
          .doesNotContain("starting again");
    } finally {
      process.destroy();
    }
  }

  /** A plug-in that no problem uses. */
  public static final class Unrelated implements Verifier {
    @Override
    public String name() {
      return "unrelated";
    }

    @Override
    public String instruction() {
      return "Say anything.";
    }

    @Override
    public Verdict verify(String answer, String response) {
      return Verdict.of(answer.equals(response), response);
    }
  }
}
