import ai.djl.Device;
import ai.djl.util.cuda.CudaUtils;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import whetstone.internal.model.Hardware;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.torch.Placement;
import whetstone.internal.model.train.Loss;
import whetstone.internal.model.train.MemoryPlan;
import whetstone.internal.model.train.TrainableModel;
import whetstone.internal.model.train.TrainingEngine;
import whetstone.internal.model.train.TrainingExample;
import whetstone.internal.model.train.TrainingExample.Response;

/**
 * The Java side of gpu_speed.py's updates. It reads a model and a case, makes GRPO updates on
 * random tokens, and prints the seconds of each, with the GPU memory that is in use and that was
 * planned.
 */
public final class UpdateTimer {
  private UpdateTimer() {}

  public static void main(String[] arguments) throws IOException {
    ObjectMapper json = new ObjectMapper();
    JsonNode given = json.readTree(System.in);
    ModelFiles files = ModelFiles.open(given.get("model").asText());
    Hardware hardware = new Hardware(0, Hardware.Precision.BFLOAT16, 0);
    int rank = given.get("lora_rank").asInt();
    TrainingEngine.Options options = new TrainingEngine.Options(0, 0, 1, rank, rank, false, 0);
    int prompts = given.get("prompts").asInt();
    int rollouts = given.get("rollouts").asInt();
    int promptTokens = given.get("prompt_tokens").asInt();
    int tokens = given.get("tokens").asInt();
    int vocabulary = files.architecture().vocabulary();
    double share = 1.0 / prompts / rollouts / tokens;
    long planned =
        new MemoryPlan(files.architecture(), Placement.of(hardware, files.architecture()), options)
            .updatePeakBytes(
                promptTokens + tokens, (long) prompts * (promptTokens + rollouts * tokens));
    Random random = new Random(1);
    try (TrainableModel model = new TrainableModel(files, hardware);
        TrainingEngine engine = new TrainingEngine(model, options, System.err::println)) {
      for (int step = 0; step < given.get("steps").asInt(); step++) {
        float[] sampled = new float[tokens];
        Arrays.fill(sampled, (float) -Math.log(vocabulary));
        List<TrainingExample> examples = new ArrayList<>();
        while (examples.size() < prompts) {
          int[] prompt = random.ints(promptTokens, 0, vocabulary).toArray();
          List<Response> responses = new ArrayList<>();
          for (int number = 0; number < rollouts; number++) {
            int[] response = random.ints(tokens, 0, vocabulary).toArray();
            double weight = number % 2 == 0 ? share : -share;
            responses.add(new Response(response, weight, share, 1, sampled));
          }
          examples.add(new TrainingExample(prompt, responses));
        }
        long start = System.nanoTime();
        engine.batch(examples, new Loss(1, 0.2, 0.2, 0, 0, 2)).accumulate();
        engine.update(1e-6);
        double seconds = (System.nanoTime() - start) / 1e9;
        long used = CudaUtils.getGpuMemory(Device.gpu(0)).getCommitted();
        System.out.println(
            json.valueToTree(Map.of("seconds", seconds, "bytes", used, "planned_bytes", planned)));
      }
    }
  }
}
