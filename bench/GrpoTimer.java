package whetstone.internal.training;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import whetstone.internal.core.Json;
import whetstone.internal.core.Settings;
import whetstone.internal.model.GenerationRequest;
import whetstone.internal.model.Rollout;
import whetstone.internal.model.SamplingParams;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.files.ScratchModel;
import whetstone.internal.model.train.TrainableModel;
import whetstone.internal.verify.Scoring;

/**
 * The Java side of grpo_step.py. Given a folder, it writes the quick start's model there. Otherwise
 * it reads a case, and prints the times of each step.
 */
public final class GrpoTimer {
  private GrpoTimer() {}

  public static void main(String[] arguments) throws IOException {
    if (arguments.length > 0) {
      new ScratchModel(4, 128, 512, 4, 512).write(Path.of(arguments[0]), 1);
      return;
    }
    JsonNode given = Json.MAPPER.readTree(System.in);
    int problems = given.get("problems").asInt();
    int rollouts = given.get("rollouts").asInt();
    int steps = given.get("prompts").size() / problems;
    SamplingParams sampling = new SamplingParams(given.get("max_tokens").asInt(), 1, 1);
    GrpoSettings settings =
        Settings.flags(Map.of("steps", steps, "max-tokens", sampling.maxTokens()))
            .bind(GrpoSettings.class, Scoring.DEFAULT);
    try (TrainableModel model = new TrainableModel(ModelFiles.open(given.get("model").asText()));
        PolicyUpdater updater = new PolicyUpdater(settings, model, 1, System.err::println)) {
      for (int step = 0; step < steps; step++) {
        long start = System.nanoTime();
        List<GenerationRequest> requests = new ArrayList<>();
        for (int number = step * problems; number < (step + 1) * problems; number++) {
          String prompt = given.get("prompts").get(number).asText();
          requests.add(GenerationRequest.of(prompt, new SplittableRandom(number).longs(rollouts)));
        }
        List<List<Rollout>> sampled = model.generate(requests, sampling);
        long generated = System.nanoTime();
        int every = given.get("signal_every").asInt();
        updater.apply(
            IntStream.range(0, problems)
                .mapToObj(index -> group(sampled.get(index), index % every == 0))
                .toList(),
            step + 1);
        List<Rollout> all = sampled.stream().flatMap(List::stream).toList();
        System.out.println(
            Json.object()
                .put("seconds", (System.nanoTime() - start) / 1e9)
                .put("generating", (generated - start) / 1e9)
                .put(
                    "prompt_tokens",
                    all.stream().mapToInt(rollout -> rollout.prompt().length).sum())
                .put("tokens", all.stream().mapToInt(Rollout::length).sum()));
      }
    }
  }

  /** Rewards 0 and 1 by turns, or all 0. */
  private static RolloutGroup group(List<Rollout> rollouts, boolean signal) {
    return new RolloutGroup(
        rollouts,
        IntStream.range(0, rollouts.size()).mapToObj(index -> signal ? index % 2 : 0.0).toList(),
        0);
  }
}
