package whetstone.internal.training;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import whetstone.internal.core.Json;
import whetstone.internal.core.Settings;
import whetstone.internal.model.Rollout;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.train.TrainableModel;
import whetstone.internal.verify.Scoring;

/** What the tests of {@link PolicyUpdater} share: small models, and groups of given tokens. */
final class Updates {
  /** What src/test/python/grpo_reference.py wrote. */
  static final Path RECORD = Path.of("src/test/resources/grpo-reference.json");

  static final Path MODELS = Path.of("../model/src/test/resources/models");
  static final int EOS = 1;

  private Updates() {}

  static TrainableModel decoder(String family) {
    return new TrainableModel(ModelFiles.open(MODELS.resolve(family).toString()));
  }

  static GrpoSettings settings(Map<String, ?> keys) {
    return Settings.flags(keys)
        .over(Settings.parse("steps = 3, learning-rate = 0.002, max-tokens = 16"))
        .bind(GrpoSettings.class, Scoring.DEFAULT);
  }

  static RolloutGroup group(int[] prompt, List<int[]> responses, List<Double> rewards) {
    List<Rollout> rollouts =
        responses.stream()
            .map(
                tokens ->
                    new Rollout(
                        prompt,
                        tokens,
                        "",
                        tokens.length > 0 && tokens[tokens.length - 1] == EOS
                            ? Rollout.Finish.END
                            : Rollout.Finish.LENGTH,
                        tokens.length))
            .toList();
    return new RolloutGroup(rollouts, rewards, 0);
  }

  /** The record's batch for {@code step}. */
  static List<RolloutGroup> batch(int step) throws IOException {
    return Json.MAPPER
        .readTree(RECORD.toFile())
        .get("batches")
        .get(step - 1)
        .valueStream()
        .map(
            group ->
                group(
                    Json.MAPPER.convertValue(group.get("prompt"), int[].class),
                    List.of(Json.MAPPER.convertValue(group.get("responses"), int[][].class)),
                    group.get("rewards").valueStream().map(JsonNode::asDouble).toList()))
        .toList();
  }

  /** The float32 tensors of a safetensors file. */
  static Map<String, float[]> tensors(Path file) throws IOException {
    ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.LITTLE_ENDIAN);
    int header = (int) bytes.getLong();
    Map<String, float[]> tensors = new LinkedHashMap<>();
    for (Map.Entry<String, JsonNode> entry :
        Json.MAPPER.readTree(bytes.array(), 8, header).properties()) {
      JsonNode offsets = entry.getValue().get("data_offsets");
      if (offsets != null) {
        float[] values = new float[(offsets.get(1).asInt() - offsets.get(0).asInt()) / 4];
        bytes.position(8 + header + offsets.get(0).asInt()).asFloatBuffer().get(values);
        tensors.put(entry.getKey(), values);
      }
    }
    return tensors;
  }
}
