package whetstone.internal.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import whetstone.internal.model.files.DType;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.natives.Libtorch;
import whetstone.internal.model.torch.Script;
import whetstone.internal.model.torch.Weights;
import whetstone.internal.model.train.TrainableModel;

/** Small random models that transformers saved; see src/test/python/reference.py. */
public final class Fixtures {
  private Fixtures() {}

  public static Path folder(String family) {
    return Path.of("src/test/resources/models", family);
  }

  public static TrainableModel decoder(String family) {
    return new TrainableModel(ModelFiles.open(folder(family).toString()));
  }

  public static Path copy(String family, Path target) throws IOException {
    try (Stream<Path> files = Files.list(folder(family))) {
      for (Path file : files.toList()) {
        Files.copy(file, target.resolve(file.getFileName()));
      }
    }
    return target;
  }

  public static List<Map<String, String>> chat(JsonNode messages) {
    return messages
        .valueStream()
        .map(
            message ->
                Map.of(
                    "role",
                    message.get("role").asText(),
                    "content",
                    message.get("content").asText()))
        .toList();
  }

  public static final List<String> FAMILIES =
      List.of("llama", "qwen2", "qwen3", "mistral", "olmo2", "qwen2-yarn");

  public static ModelFiles files(String family) {
    return ModelFiles.open(folder(family).toString());
  }

  /** Both precisions, on the CPU and on a GPU if there is one. */
  public static Stream<Hardware> hardware() {
    return IntStream.range(-1, Math.min(1, Libtorch.gpus()))
        .boxed()
        .flatMap(
            gpu ->
                Stream.of(Hardware.Precision.FLOAT32, Hardware.Precision.BFLOAT16)
                    .map(precision -> new Hardware(gpu, precision, 0)));
  }

  /** Runs reference.py, and returns the JSON that it wrote into {@code scratch}. */
  public static JsonNode python(Path scratch, String... arguments) throws Exception {
    Path result = scratch.resolve("result.json");
    List<String> command =
        new ArrayList<>(List.of(System.getenv("WHETSTONE_PYTHON"), "src/test/python/reference.py"));
    command.addAll(List.of(arguments));
    command.add(result.toString());
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return ModelFiles.JSON.readTree(result.toFile());
  }

  /** Asks libtorch for more memory than any machine has. */
  public static void exhaustMemory(Script script) {
    Weights.zeros(script, Map.of("huge", new long[] {1 << 28, 1 << 28}), DType.FLOAT32).close();
  }

  public static GenerationRequest request(String question, long... seeds) {
    return new GenerationRequest(
        List.of(Map.of("role", "user", "content", question)), Longs.asList(seeds));
  }
}
