package whetstone.internal.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.model.natives.Libtorch;

/**
 * What a dry run says of a model of 7.5 billion parameters, on the GPU of 80 GiB that it assumes.
 */
class MemoryForecastTest {
  private static final long GIB = 1L << 30;
  private static final String RECIPE =
      """
      sources = [{ generate = arithmetic, count = 400 }]
      held-out.size = 8
      scratch-model { layers = 32, hidden = 4096, intermediate = 13568, heads = 32, context = 1000000 }
      engine.device = gpu
      generation.max-tokens = 8192
      stages = [{ name = main, estimate.rollouts = 8, train.steps = 10 }]
      """;

  @TempDir Path folder;

  @BeforeEach
  void hasNoGpuOfItsOwn() {
    assumeTrue(Libtorch.gpus() == 0);
  }

  private Outcome plan(boolean json, String... overrides) throws IOException {
    Path recipe = Files.writeString(folder.resolve("recipe.conf"), RECIPE);
    List<Object> arguments =
        new ArrayList<>(List.of("run", recipe, "--dry-run", "--out", folder.resolve("run")));
    arguments.addAll(json ? List.of("--json") : List.of());
    Stream.of(overrides).forEach(override -> arguments.addAll(List.of("--set", override)));
    return Outcome.succeed(arguments.toArray());
  }

  private JsonNode stage(String... overrides) throws IOException {
    JsonNode memory = plan(true, overrides).json().get("memory");
    assertThat(memory.findValuesAsText("step"))
        .containsExactly("eval/before", "stages/main/estimate", "stages/main", "eval/after");
    return memory.get(2);
  }

  @Test
  void itsAdviceMakesAStageFit() throws IOException {
    JsonNode full = stage();
    assertThat(full.get("precision").asText()).isEqualTo("bfloat16");
    assertThat(full.get("update_bytes").asLong()).isGreaterThan(18 * 7_400_000_000L);
    assertThat(full.get("fits").asBoolean()).isFalse();
    assertThat(plan(false).out())
        .contains("stages/main will not fit. With lora-rank = 16, it needs");
    JsonNode adapted = stage("train.lora-rank=16");
    assertThat(adapted.get("fits").asBoolean()).isTrue();
    assertThat(adapted.get("peak_bytes").asLong()).isBetween(14 * GIB, 80 * GIB);
  }

  @Test
  void responsesAreShortenedOnlyAsFarAsTheyMustBe() throws IOException {
    String lora = "train.lora-rank=16";
    Matcher advice =
        Pattern.compile("With max-tokens = (\\d+), it needs")
            .matcher(stage(lora, "train.max-tokens=900000").get("advice").asText());
    assertThat(advice.find()).isTrue();
    int tokens = Integer.parseInt(advice.group(1));
    assertThat(stage(lora, "train.max-tokens=" + tokens).get("fits").asBoolean()).isTrue();
    assertThat(stage(lora, "train.max-tokens=" + 2 * tokens).get("fits").asBoolean()).isFalse();
  }

  @Test
  void aCacheThatTakesTheWholeDeviceIsNamed() throws IOException {
    assertThat(stage("train.lora-rank=16", "engine.cache-mb=80000").get("advice").asText())
        .startsWith("With engine.cache-mb = null,");
  }

  @Test
  void aModelThatNothingMakesFitIsSentElsewhere() throws IOException {
    assertThat(stage("scratch-model.layers=320").get("advice").asText()).contains("external stage");
  }

  @Test
  @EnabledIfEnvironmentVariable(
      named = "WHETSTONE_PYTHON",
      matches = ".+",
      disabledReason = "asks the hub for a config.json")
  void aHubModelNeedsOnlyItsConfiguration() throws IOException {
    assertThat(stage("model=HuggingFaceTB/SmolLM2-135M-Instruct").get("update_bytes").asLong())
        .isGreaterThan(18 * 134_515_008L);
  }
}
