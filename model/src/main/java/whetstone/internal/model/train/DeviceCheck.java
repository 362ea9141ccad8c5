package whetstone.internal.model.train;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.common.primitives.Floats;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import whetstone.internal.model.GenerationRequest;
import whetstone.internal.model.Hardware;
import whetstone.internal.model.Rollout;
import whetstone.internal.model.SamplingParams;
import whetstone.internal.model.files.DType;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.files.ScratchModel;
import whetstone.internal.model.generate.Logits;
import whetstone.internal.model.torch.Weights;
import whetstone.internal.model.train.TrainingExample.Response;

/** Runs a small random model on a device, and compares the results with float32 on the CPU. */
public final class DeviceCheck {
  private static final Hardware REFERENCE = new Hardware(-1, Hardware.Precision.FLOAT32, 0);

  // bfloat16 has 8 bits, and a wrong kernel or layout is off by about 1.
  private static final double BFLOAT16_TOLERANCE = 0.08;
  private static final double FLOAT32_TOLERANCE = 1e-3;

  private DeviceCheck() {}

  /** An error is the length of the difference, over the length of the CPU's result. */
  public record Result(
      String precision,
      double logitError,
      double gradientError,
      boolean agrees,
      double generatedTokensPerSecond,
      double trainedTokensPerSecond) {}

  @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
  record Outputs(float[] logits, float[] gradients) {}

  public static Result run(Hardware hardware) {
    try {
      Path folder = Files.createTempDirectory("whetstone-check");
      try {
        // Shared key-value heads, biases and a sliding layer, so that every kernel has to work.
        ObjectNode config = new ScratchModel(2, 128, 256, 4, 1024).config();
        config.remove("architectures");
        config.put("model_type", "qwen2").put("num_key_value_heads", 2);
        config.put("use_sliding_window", true).put("sliding_window", 100);
        config.put("max_window_layers", 1);
        ScratchModel.write(folder, config, 1);
        return run(ModelFiles.open(folder.toString()), hardware);
      } finally {
        MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Result run(ModelFiles files, Hardware hardware) {
    Outputs expected = outputs(files, REFERENCE);
    Outputs actual = outputs(files, hardware);
    double logitError = error(actual.logits, expected.logits);
    double gradientError = error(actual.gradients, expected.gradients);
    try (TrainableModel model = new TrainableModel(files, hardware);
        TrainingEngine engine = new TrainingEngine(model, 0)) {
      GenerationRequest request = GenerationRequest.of("Hello", new Random(1).longs(64));
      long start = System.nanoTime();
      List<Rollout> rollouts =
          model.generate(List.of(request), new SamplingParams(32, 1, 1)).get(0);
      long generated = System.nanoTime();
      List<Response> responses =
          rollouts.stream().map(rollout -> new Response(rollout.tokens(), 1)).toList();
      engine.accumulate(List.of(new TrainingExample(rollouts.get(0).prompt(), responses)), 1);
      engine.update(1e-4);
      double tokens = rollouts.stream().mapToInt(Rollout::length).sum();
      DType type = model.decoder.placement().type();
      return new Result(
          type.torchName(),
          logitError,
          gradientError,
          Math.max(logitError, gradientError)
              < (type == DType.FLOAT32 ? FLOAT32_TOLERANCE : BFLOAT16_TOLERANCE),
          1e9 * tokens / (generated - start),
          1e9 * tokens / (System.nanoTime() - generated));
    }
  }

  /** From prompts of less and more than a page, fed whole, by single tokens, and by several. */
  static Outputs outputs(ModelFiles files, Hardware hardware) {
    Random random = new Random(1);
    int vocabulary = files.architecture().vocabulary();
    List<int[]> prompts =
        IntStream.of(1, 37, 300)
            .mapToObj(length -> random.ints(length, 0, vocabulary).toArray())
            .toList();
    List<Response> responses =
        IntStream.of(1, 20, 150)
            .mapToObj(
                length ->
                    new Response(
                        random.ints(length, 0, vocabulary).toArray(), length % 4 == 0 ? -1 : 1))
            .toList();
    try (TrainableModel model = new TrainableModel(files, hardware);
        TrainingEngine engine = new TrainingEngine(model, 0)) {
      float[] logits;
      try (Logits fed = new Logits(model.forInference())) {
        logits =
            Floats.concat(
                fed.afterPrompts(prompts), fed.after(5), fed.after(6, 7, 8), fed.after(9));
      }
      engine.accumulate(
          prompts.stream().map(prompt -> new TrainingExample(prompt, responses)).toList(), 1);
      return new Outputs(logits, all(engine.gradients()));
    }
  }

  static float[] all(Weights tensors) {
    return Floats.concat(
        tensors.shapes().keySet().stream().map(tensors::get).toArray(float[][]::new));
  }

  static double error(float[] actual, float[] expected) {
    double difference = 0;
    double length = 0;
    for (int index = 0; index < expected.length; index++) {
      difference += Math.pow(actual[index] - expected[index], 2);
      length += Math.pow(expected[index], 2);
    }
    return Math.sqrt(difference / length);
  }
}
