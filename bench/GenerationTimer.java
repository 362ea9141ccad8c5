import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import whetstone.internal.model.GenerationRequest;
import whetstone.internal.model.Hardware;
import whetstone.internal.model.Policy;
import whetstone.internal.model.Rollout;
import whetstone.internal.model.SamplingParams;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.generate.Engine;

/**
 * The Java side of the benchmarks of generation. It reads a model and a list of batches, and prints
 * each batch's tokens and seconds, and the process's resident memory after it.
 */
public final class GenerationTimer {
  private GenerationTimer() {}

  public static void main(String[] arguments) throws IOException {
    ObjectMapper json = new ObjectMapper();
    JsonNode input = json.readTree(System.in);
    String model = input.get("model").asText();
    Hardware hardware = new Hardware(input.path("gpu").asInt(-1), Hardware.Precision.AUTO, 0);
    Policy policy = Engine.policy(() -> ModelFiles.open(model), model, hardware);
    long seed = 0;
    for (JsonNode batch : input.get("batches")) {
      List<GenerationRequest> requests = new ArrayList<>();
      for (JsonNode prompt : batch.get("prompts")) {
        long first = seed;
        seed += batch.get("rollouts").asInt();
        requests.add(GenerationRequest.of(prompt.asText(), LongStream.range(first, seed)));
      }
      long start = System.nanoTime();
      SamplingParams sampling = new SamplingParams(batch.get("max_tokens").asInt(), 1, 1);
      long tokens =
          policy.generateAndWait(requests, sampling).stream()
              .flatMap(List::stream)
              .mapToLong(Rollout::length)
              .sum();
      double seconds = (System.nanoTime() - start) / 1e9;
      System.out.println(
          json.valueToTree(Map.of("tokens", tokens, "seconds", seconds, "kib", residentKib())));
    }
  }

  private static long residentKib() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith("VmRSS"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }
}
