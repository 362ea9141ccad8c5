package whetstone.internal.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.spi.ToolProvider;
import java.util.stream.IntStream;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import whetstone.internal.core.Json;
import whetstone.internal.core.Settings;
import whetstone.internal.jobs.spark.runtime.SharedSpark;
import whetstone.internal.verify.Scoring;

/** Verifiers' options, and verifiers of a user's own, as a user meets them. */
@ExtendWith(SharedSpark.class)
class ScoringTest {
  private static final String CLASS_PATH = System.getProperty("java.class.path");
  private static final String TWO_RULES =
      "{\"instruction_id_list\": [\"punctuation:no_comma\", \"detectable_format:title\"], \"kwargs\": [{}, {}]}";

  /** Its "meet" is right only if another is being scored at the same time. */
  private static final String AWKWARD =
      """
      import java.util.concurrent.*;
      import whetstone.verify.*;

      public class Awkward implements Verifier {
        private final CyclicBarrier pair = new CyclicBarrier(2);

        public String name() { return "Awkward"; }

        public String instruction() { return ""; }

        public Verdict verify(String answer, String response) {
          try {
            return switch (response) {
              case "meet" -> Verdict.of(pair.await(20, TimeUnit.SECONDS) >= 0, answer);
              case "recurse" -> verify(answer, response);
              case "null" -> null;
              default -> throw new IllegalStateException("out of order");
            };
          } catch (InterruptedException | BrokenBarrierException | TimeoutException e) {
            return Verdict.of(false, answer);
          }
        }
      }
      """;

  @TempDir Path folder;

  private static String line(String verifier, Object answer, String response) {
    return Json.tree(Map.of("verifier", verifier, "answer", answer, "response", response)) + "\n";
  }

  private Path cases(String lines) throws IOException {
    return Files.writeString(folder.resolve("cases.jsonl"), lines);
  }

  @Test
  void optionsAndTheFormatRewardChangeRewardsOnly() throws IOException {
    Path cases =
        cases(
            line("constraints", Outcome.parse(TWO_RULES), "No title")
                + line("label", "true", "true")
                + line("label", "true", "false")
                + line("label", "true", "I wonder."));
    List<JsonNode> verdicts =
        Outcome.succeed(
                "verify",
                cases,
                "--verifier-option",
                "constraints.reward=fraction",
                "--format-reward",
                0.25)
            .lines();
    assertThat(verdicts)
        .extracting(verdict -> verdict.get("reward").asDouble())
        .containsExactly(0.625, 1.0, 0.25, 0.0);
    assertThat(verdicts)
        .extracting(verdict -> verdict.get("status").asText())
        .containsExactly("wrong", "correct", "wrong", "no_answer");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "constraints.reward=half | valid: all, fraction",
        "constraints.rewrd=all | The nearest is reward",
        "constrains.reward=all | The nearest is constraints",
        "label.strict=true | takes no options",
        "strict=true | NAME.KEY=VALUE"
      })
  void aWrongOptionIsRefusedBeforeAnyWork(String option, String message) {
    Outcome.of("verify", "missing", "--verifier-option", option).assertRefused(message);
    Outcome.of("eval", "missing", "--model", "m", "--verifier-option", option)
        .assertRefused(message);
    Outcome.of("estimate", "missing", "--model", "m", "--out", folder, "--verifier-option", option)
        .assertRefused(message);
  }

  @Test
  void optionsTravelToAnExecutor() {
    Scoring sent = Scoring.of(Settings.flags(Map.of("constraints", Map.of("reward", "fraction"))));
    Scoring received = SerializationUtils.roundtrip(sent);
    assertThat(received.verifier("constraints").verify(TWO_RULES, "Hi").reward()).isEqualTo(0.5);
    assertThat(received.fingerprint())
        .isEqualTo(sent.fingerprint())
        .isNotEqualTo(Scoring.DEFAULT.fingerprint());
  }

  @Test
  void aWrongLineIsReportedAfterTheVerdictsBeforeIt() throws IOException {
    List<String> numbers = IntStream.range(0, 1000).mapToObj(Integer::toString).toList();
    StringBuilder lines = new StringBuilder();
    numbers.forEach(number -> lines.append(line("math", 1, "#### " + number)));
    Outcome outcome = Outcome.of("verify", cases(lines + line("maths", 1, "1")));
    assertThat(outcome.status()).isEqualTo(2);
    assertThat(outcome.err()).contains("line 1001", "The nearest is math");
    assertThat(outcome.lines())
        .extracting(verdict -> verdict.get("extracted").asText())
        .isEqualTo(numbers);
  }

  @Test
  void aRecipesOptionsReachTrainingAndARerunRedoesOnlyWhatScores() throws IOException {
    List<String> rows = new ArrayList<>();
    for (int row = 0; row < 8; row++) {
      // Half the solutions keep one rule only, so some rollouts do, however well the model learns.
      String solution = row % 2 == 0 ? "<<a>>" : "a";
      rows.add(
          Json.tree(Map.of("question", "Say " + row, "answer", TWO_RULES, "solution", solution))
              .toString());
    }
    Path recipe =
        Files.writeString(
            folder.resolve("rules.conf"),
            """
            sources = [{ path = "%s", verifier = constraints }]
            held-out.size = 2
            scratch-model { layers = 1, hidden = 16, heads = 2, context = 64 }
            generation.max-tokens = 12
            warm-up { steps = 30, learning-rate = 0.02, problems-per-step = 4 }
            stages = [{ name = one, estimate.rollouts = 2, train { steps = 1, problems-per-step = 8 } }]
            """
                .formatted(Files.write(folder.resolve("rules.jsonl"), rows)));
    Path out = folder.resolve("run");
    Outcome.succeed("run", recipe, "--out", out);
    JsonNode plain = Outcome.parse(Files.readString(out.resolve("stages/one/metrics.jsonl")));
    assertThat(plain.get("reward")).isEqualTo(plain.get("pass_rate"));

    Outcome rerun =
        Outcome.succeed(
            "run", recipe, "--out", out, "--set", "verifiers.constraints.reward=fraction");
    assertThat(rerun.err())
        .contains("warm-up: up to date", "eval/before: done", "estimate: kept", "stages/one: done");
    JsonNode partial = Outcome.parse(Files.readString(out.resolve("stages/one/metrics.jsonl")));
    assertThat(partial.get("pass_rate")).isEqualTo(plain.get("pass_rate"));
    assertThat(partial.get("reward").asDouble()).isGreaterThan(plain.get("reward").asDouble());
  }

  @Test
  @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void theManualsVerifierWorksFromAJarAndAFaultyOneEndsNothing() throws Exception {
    String manual = Files.readString(Path.of("../docs/guides/extending.md"));
    String example = StringUtils.substringBetween(manual, "```java\n", "```");
    Process verify = start(jar(Map.of("Countdown", example, "Awkward", AWKWARD)));
    try (Writer lines = verify.outputWriter(UTF_8);
        BufferedReader verdicts = verify.inputReader(UTF_8)) {
      // Each line is sent only once the one before has its verdict.
      for (String row :
          List.of(
              "countdown | <answer>8 / (3 - 8 / 3)</answer> | correct",
              "countdown | <answer>6 * 4</answer> | wrong",
              "countdown | <answer>3 * 8</answer> | wrong",
              "countdown | <answer>3 * 8 * 3 / 3 * 8 / 8</answer> | wrong",
              "countdown | <answer>8 / (3 - 8 / 3) + 0</answer> | wrong",
              "countdown | <answer>8 * 8 / (3 - 3)</answer> | wrong",
              "countdown | <answer>8 / (3 - 8 / 3</answer> | wrong",
              "countdown | <think><answer>8 / (3 - 8 / 3)</answer> | no_answer",
              "Awkward | throw | verifier_error",
              "Awkward | recurse | verifier_error",
              "Awkward | null | verifier_error")) {
        String[] fields = row.split(" \\| ");
        lines.append(line(fields[0], "24: 3 3 8 8", fields[1])).flush();
        JsonNode verdict = Outcome.parse(verdicts.readLine());
        assertThat(verdict.get("status").asText()).as(row).isEqualTo(fields[2]);
        assertThat(verdict.get("correct").isNull()).isEqualTo(fields[0].equals("Awkward"));
      }
      lines.append(line("Awkward", "", "meet").repeat(2)).close();
      assertThat(verdicts.lines()).hasSize(2).allMatch(verdict -> verdict.contains(":true"));
      assertThat(verify.waitFor()).isZero();
    } finally {
      verify.destroy();
    }
    assertThat(folder.resolve("err"))
        .content()
        .containsOnlyOnce("Warning")
        .contains("out of order");
  }

  @Test
  void aUsersVerifierPrevailsOverABuiltInOneOfItsName() throws Exception {
    String own =
        """
        public class Own implements whetstone.verify.Verifier {
          public String name() { return "code"; }
          public String instruction() { return ""; }
          public whetstone.verify.Verdict verify(String answer, String response) {
            return whetstone.verify.Verdict.undecided("mine");
          }
        }
        """;
    Process verify = start(jar(Map.of("Own", own)));
    verify.outputWriter(UTF_8).append(line("code", 1, "1")).close();
    assertThat(verify.inputReader(UTF_8).lines()).singleElement().asString().contains("mine");
  }

  @Test
  void aJarThatNamesAMissingClassIsRefused() throws Exception {
    Path services = Files.createDirectories(folder.resolve("META-INF/services"));
    Files.writeString(services.resolve("whetstone.verify.Verifier"), "Misspelt");
    Process verify = start(folder);
    verify.outputWriter(UTF_8).append(line("math", 1, "1")).close();
    assertThat(verify.waitFor()).isEqualTo(2);
    assertThat(folder.resolve("err")).content().hasLineCount(1).contains("Misspelt not found");
  }

  private Path jar(Map<String, String> sources) throws IOException {
    Path classes = folder.resolve("plugin");
    Path services = Files.createDirectories(classes.resolve("META-INF/services"));
    Files.write(services.resolve("whetstone.verify.Verifier"), sources.keySet());
    List<String> arguments =
        new ArrayList<>(List.of("-proc:none", "-cp", CLASS_PATH, "-d", classes.toString()));
    for (String name : sources.keySet()) {
      arguments.add(
          Files.writeString(folder.resolve(name + ".java"), sources.get(name)).toString());
    }
    tool("javac", arguments.toArray(String[]::new));
    Path jar = folder.resolve("plugin.jar");
    tool("jar", "cf", jar.toString(), "-C", classes.toString(), ".");
    return jar;
  }

  private static void tool(String name, String... arguments) {
    assertThat(ToolProvider.findFirst(name).orElseThrow().run(System.out, System.err, arguments))
        .isZero();
  }

  private Process start(Path plugin) throws IOException {
    return new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:ActiveProcessorCount=2",
            "@../.mvn/test-jvm.options",
            "-cp",
            CLASS_PATH + File.pathSeparator + plugin,
            "whetstone.Whetstone",
            "verify",
            "-")
        .redirectError(folder.resolve("err").toFile())
        .start();
  }
}
