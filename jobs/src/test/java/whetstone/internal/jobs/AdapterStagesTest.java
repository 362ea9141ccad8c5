package whetstone.internal.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.jobs.spark.runtime.SharedSpark;
import whetstone.internal.model.files.DType;
import whetstone.internal.model.files.ModelFiles;

@ExtendWith(SharedSpark.class)
class AdapterStagesTest {
  private static final String RECIPE =
      """
      sources = [{ generate = arithmetic, count = 40 }]
      held-out.size = 4
      scratch-model { layers = 1, hidden = 16, heads = 2, context = 64 }
      engine.precision = bfloat16
      generation.max-tokens = 3
      eval.rollouts = 1
      warm-up { steps = 2, lora-rank = 2, save = adapter }
      # The bonus gives a gradient though no answer is right.
      train { steps = 2, problems-per-step = 2, rollouts = 2, entropy-bonus = 0.1 }
      stages = [
        { name = adapted, estimate.rollouts = 1, train { lora-rank = 3, save = adapter } }
        { name = whole, train.save = bfloat16 }
      ]
      """;

  @TempDir Path folder;

  @Test
  void eachStageGoesOnFromTheAdapterOrWeightsOfTheOneBefore() throws IOException {
    Path recipe = Files.writeString(folder.resolve("recipe.conf"), RECIPE);
    Path run = folder.resolve("run");
    Outcome.succeed("run", recipe, "--out", run);

    Path adapter = run.resolve("stages/adapted/checkpoint");
    assertThat(adapter.toFile().list())
        .containsExactlyInAnyOrder("adapter_config.json", "adapter_model.safetensors");
    JsonNode config = ModelFiles.read(adapter.resolve("adapter_config.json"));
    assertThat(config.get("r").asInt()).as("the warm-up's rank and its own").isEqualTo(5);
    assertThat(config.get("base_model_name_or_path").asText())
        .isEqualTo(run + "/scratch-model/checkpoint");
    assertThat(ModelFiles.open(run + "/stages/whole/checkpoint").storedType())
        .isEqualTo(DType.BFLOAT16);
    JsonNode step =
        Outcome.parse(Files.readAllLines(run.resolve("stages/adapted/metrics.jsonl")).get(1));
    assertThat(step.get("rollout_gap").asDouble()).isBetween(0.0, 0.02);
    assertThat(step.get("importance_capped").asDouble()).isZero();
    Outcome.succeed("eval", run.resolve("held-out"), "--model", adapter, "--max-tokens", 2);

    // A run knows its adapters' base wherever its folder lies. An adapter by itself does not.
    Path moved = Files.move(run, folder.resolve("moved"));
    assertThat(Outcome.succeed("run", recipe, "--out", moved).err())
        .contains("stages/adapted: up to date", "stages/whole: up to date");
    Outcome.of(
            "eval",
            moved.resolve("held-out"),
            "--model",
            moved.resolve("stages/adapted/checkpoint"))
        .assertRefused("is an adapter for " + run + "/scratch-model/checkpoint");
  }
}
