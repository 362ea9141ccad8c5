package whetstone.internal.model.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.primitives.Floats;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.model.Fixtures;
import whetstone.internal.model.files.ChatTemplate;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.files.ScratchModel;
import whetstone.internal.model.generate.Logits;

/** The decoder against transformers, in float32. */
class ParityTest {
  @TempDir Path scratch;

  @ParameterizedTest
  @ValueSource(strings = {"llama", "qwen2", "qwen3", "mistral", "olmo2", "qwen2-yarn"})
  void logitsMatchOnRandomModels(String family) {
    assertLogits(Fixtures.folder(family).toString(), expected(family));
  }

  @ParameterizedTest
  @CsvSource({
    "llama, 2048",
    "qwen2, 2048",
    "qwen3, 2048",
    "qwen3, 1",
    "mistral, 2048",
    "mistral, 40",
    "olmo2, 2048",
    "qwen2-yarn, 2048"
  })
  void lossGradientsAndUpdatesMatchAtAnyMicroBatchSize(String family, int microBatchTokens) {
    JsonNode expected = expected(family);
    try (TrainableModel decoder = Fixtures.decoder(family);
        TrainingEngine engine = new TrainingEngine(decoder, microBatchTokens)) {
      List<TrainingExample.Response> responses =
          expected
              .get("responses")
              .valueStream()
              .map(
                  pair ->
                      new TrainingExample.Response(
                          decoder.tokenizer().response(pair.get(0).asText()),
                          pair.get(1).asDouble()))
              .toList();
      List<TrainingExample> examples =
          prompts(decoder, expected).stream()
              .map(prompt -> new TrainingExample(prompt, responses))
              .toList();
      for (JsonNode step : expected.get("steps")) {
        assertThat(engine.accumulate(examples, expected.get("temperature").asDouble()))
            .isCloseTo(step.get("loss").asDouble(), within(1e-3));
        for (String name : engine.gradients().shapes().keySet()) {
          double norm =
              Math.sqrt(
                  Floats.asList(engine.gradients().get(name)).stream()
                      .mapToDouble(value -> value * value)
                      .sum());
          assertThat(norm)
              .as(name)
              .isCloseTo(step.get("gradient_norms").get(name).asDouble(), within(1e-3));
        }
        engine.update(1e-3);
      }
    }
  }

  @Test
  @EnabledIfEnvironmentVariable(
      named = "WHETSTONE_PYTHON",
      matches = ".+",
      disabledReason = "needs a Python with transformers")
  void logitsMatchOnAPretrainedModel() throws Exception {
    String model = "HuggingFaceTB/SmolLM2-135M-Instruct";
    ModelFiles.open(model);
    assertLogits(model, Fixtures.python(scratch, "model", model));
  }

  @Test
  @EnabledIfEnvironmentVariable(
      named = "WHETSTONE_PYTHON",
      matches = ".+",
      disabledReason = "needs a Python with transformers")
  void transformersLoadsTrainedCheckpoints() throws Exception {
    new ScratchModel(2, 32, 64, 2, 256).write(scratch.resolve("new"), 1);
    for (Path model : List.of(scratch.resolve("new"), Fixtures.folder("qwen3"))) {
      Path checkpoint = scratch.resolve("trained-" + model.getFileName());
      try (TrainableModel decoder = new TrainableModel(ModelFiles.open(model.toString()));
          TrainingEngine engine = new TrainingEngine(decoder, 64)) {
        engine.accumulate(
            List.of(
                new TrainingExample(
                    new int[] {5, 6}, List.of(new TrainingExample.Response(new int[] {7, 8}, 1)))),
            1);
        engine.update(0.01);
        decoder.save(checkpoint);
      }
      assertLogits(checkpoint.toString(), Fixtures.python(scratch, "model", checkpoint.toString()));
    }
  }

  /** Two stages of LoRA, the second on the adapter of the first, and an adapter that peft made. */
  @Test
  @EnabledIfEnvironmentVariable(
      named = "WHETSTONE_PYTHON",
      matches = ".+",
      disabledReason = "needs a Python with transformers and peft")
  void peftAndWhetstoneLoadEachOthersAdapters() throws Exception {
    String base = Fixtures.folder("qwen3").toAbsolutePath().toString();
    List<String> adapters = new ArrayList<>();
    for (int rank : new int[] {2, 3}) {
      Path adapter = scratch.resolve("rank-" + rank);
      try (TrainableModel model =
              new TrainableModel(ModelFiles.open(adapters.isEmpty() ? base : adapters.get(0)));
          TrainingEngine engine =
              new TrainingEngine(
                  model, new TrainingEngine.Options(0, 0, 1, rank, 5, false, rank), note -> {})) {
        engine.accumulate(
            List.of(
                new TrainingExample(
                    new int[] {5, 6}, List.of(new TrainingExample.Response(new int[] {7, 8}, 1)))),
            1);
        engine.update(0.05);
        model.save(adapter, SaveFormat.ADAPTER, base);
      }
      adapters.add(adapter.toString());
    }
    adapters.add(scratch.resolve("from-peft").toString());
    JsonNode records = Fixtures.python(scratch, "adapters", base, String.join(",", adapters));
    for (int index = 0; index < adapters.size(); index++) {
      assertLogits(adapters.get(index), records.get(index));
      assertThat(records.get(index).at("/logits/0/0").asDouble())
          .isNotCloseTo(expected("qwen3").at("/logits/0/0").asDouble(), within(0.01));
    }
  }

  @Test
  @EnabledIfEnvironmentVariable(
      named = "WHETSTONE_PYTHON",
      matches = ".+",
      disabledReason = "needs a Python with transformers")
  void publishedChatTemplatesRenderAlike() throws Exception {
    JsonNode cases = Fixtures.python(scratch, "templates");
    assertThat(cases).isNotEmpty();
    for (JsonNode one : cases) {
      ChatTemplate template =
          new ChatTemplate(
              one.get("template").asText(), Map.of("bos_token", "<s>", "eos_token", "</s>"));
      assertThat(template.render(Fixtures.chat(one.get("chat"))))
          .as(one.get("name").asText())
          .isEqualTo(one.get("text").asText());
    }
  }

  /** transformers saw each prompt alone and whole; here they share a batch and a cache. */
  private static void assertLogits(String model, JsonNode expected) {
    try (TrainableModel decoder = new TrainableModel(ModelFiles.open(model));
        Logits logits = new Logits(decoder.forInference())) {
      double worst =
          largestDifference(
              logits.afterPrompts(prompts(decoder, expected)), expected.get("logits"));
      float[] last = {};
      for (JsonNode token : expected.get("fed")) {
        last = logits.after(token.asInt());
      }
      worst = Math.max(worst, largestDifference(last, expected.get("logits_after_fed")));
      System.out.printf(Locale.ROOT, "Largest logit difference for %s: %.1e%n", model, worst);
      assertThat(worst).isLessThan(1e-3);
    }
  }

  private static List<int[]> prompts(TrainableModel decoder, JsonNode expected) {
    List<int[]> prompts =
        expected
            .get("chats")
            .valueStream()
            .map(chat -> decoder.tokenizer().prompt(Fixtures.chat(chat)))
            .toList();
    assertThat(ModelFiles.JSON.valueToTree(prompts).toString())
        .isEqualTo(expected.get("prompts").toString());
    return prompts;
  }

  private static double largestDifference(float[] actual, JsonNode rows) {
    double[] expected =
        rows.valueStream().flatMap(JsonNode::valueStream).mapToDouble(JsonNode::asDouble).toArray();
    assertThat(actual).hasSize(expected.length);
    return IntStream.range(0, expected.length)
        .mapToDouble(index -> Math.abs(actual[index] - expected[index]))
        .max()
        .orElseThrow();
  }

  private static JsonNode expected(String family) {
    return ModelFiles.read(Fixtures.folder(family).resolve("expected.json"));
  }
}
