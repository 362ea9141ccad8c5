package whetstone.internal.model;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import whetstone.internal.model.files.DType;
import whetstone.internal.model.files.ModelFiles;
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

  /** Asks libtorch for more memory than any machine has. */
  public static void exhaustMemory(Script script) {
    Weights.zeros(script, Map.of("huge", new long[] {1 << 28, 1 << 28}), DType.FLOAT32).close();
  }

  public static Request request(String question, long... seeds) {
    return new Request(List.of(Map.of("role", "user", "content", question)), Longs.asList(seeds));
  }
}
