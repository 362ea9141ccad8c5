package whetstone.internal.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ObjectArrays;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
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

  /** One reference.py serves all tests, since importing torch is slow. It exits with this JVM. */
  private static @Nullable Process python;

  /** Runs a command of reference.py, and returns the JSON that it wrote into {@code scratch}. */
  public static synchronized JsonNode python(Path scratch, String... arguments) throws Exception {
    if (python == null || !python.isAlive()) {
      python =
          new ProcessBuilder(
                  System.getenv("WHETSTONE_PYTHON"), "src/test/python/reference.py", "serve")
              .redirectErrorStream(true)
              .start();
    }
    Path result = scratch.resolve("result.json");
    Writer commands = python.outputWriter(UTF_8);
    commands.write(
        ModelFiles.JSON.writeValueAsString(ObjectArrays.concat(arguments, result.toString()))
            + "\n");
    commands.flush();
    StringBuilder output = new StringBuilder();
    for (String line; (line = python.inputReader(UTF_8).readLine()) != null; ) {
      if (line.equals("reference.py: done")) {
        return ModelFiles.JSON.readTree(result.toFile());
      }
      output.append(line).append('\n');
    }
    throw new AssertionError("reference.py exited with " + python.waitFor() + ":\n" + output);
  }

  /** Asks libtorch for more memory than any machine has. */
  public static void exhaustMemory(Script script) {
    Weights.zeros(script, Map.of("huge", new long[] {1 << 28, 1 << 28}), DType.FLOAT32).close();
  }

  public static GenerationRequest request(String question, long... seeds) {
    return GenerationRequest.of(question, LongStream.of(seeds));
  }
}
