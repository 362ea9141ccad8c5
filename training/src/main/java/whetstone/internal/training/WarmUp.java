package whetstone.internal.training;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import whetstone.internal.curation.Hashes;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Problem;
import whetstone.internal.curation.Settings;
import whetstone.internal.curation.dataset.ArrowTable;
import whetstone.internal.model.Decoder;
import whetstone.internal.model.Example;
import whetstone.internal.model.Learner;
import whetstone.internal.sampling.Sampler;
import whetstone.internal.sampling.UniformSampler;
import whetstone.internal.verify.Scoring;

/** Supervised training on reference solutions: the mean loss of their tokens, EOS included. */
public record WarmUp(int steps, int problemsPerStep, Optimiser optimiser) {
  public static final List<String> KEYS =
      Stream.concat(Stream.of("steps", "problems-per-step"), Optimiser.KEYS.stream()).toList();

  public static WarmUp of(Settings settings) {
    return new WarmUp(
        settings.count("steps", 1),
        settings.count("problems-per-step", 1, 32),
        Optimiser.of(settings, 1e-5));
  }

  /** Trains on the problems that have a solution which fits the model's context. */
  public void train(
      Decoder decoder, ArrowTable problems, Scoring scoring, long seed, Journal journal) {
    List<Integer> usable =
        IntStream.range(0, problems.size())
            .filter(index -> fits(decoder, scoring, problems.get(index)))
            .boxed()
            .toList();
    if (usable.isEmpty()) {
      throw new InputException(
          "The warm-up has nothing to learn from: none of its %d problems has a solution that fits the model's context. Name the solutions with solution-field, or remove warm-up."
              .formatted(problems.size()));
    }
    Sampler sampler = new UniformSampler(usable, Hashes.seed(seed, "warm-up"));
    try (Learner learner = new Learner(decoder, optimiser.microBatchTokens())) {
      for (int step = 1; step <= steps; step++) {
        List<Problem> batch =
            Arrays.stream(sampler.draw(problemsPerStep)).mapToObj(problems::get).toList();
        List<int[]> solutions = batch.stream().map(problem -> solution(decoder, problem)).toList();
        double weight = 1.0 / solutions.stream().mapToInt(tokens -> tokens.length).sum();
        List<Example> examples =
            IntStream.range(0, batch.size())
                .mapToObj(
                    index ->
                        new Example(
                            prompt(decoder, scoring, batch.get(index)),
                            List.of(new Example.Response(solutions.get(index), weight))))
                .toList();
        double loss = learner.accumulate(examples, 1);
        double rate = optimiser.rate(step, steps);
        ObjectNode metrics =
            Json.object()
                .put("loss", loss)
                .put("learning_rate", rate)
                .put("gradient_norm", learner.update(rate));
        journal.step(step, metrics, String.format(Locale.ROOT, "loss %.3f", loss));
      }
    }
  }

  private static boolean fits(Decoder decoder, Scoring scoring, Problem problem) {
    return problem.solution() != null
        && prompt(decoder, scoring, problem).length + solution(decoder, problem).length
            <= decoder.context();
  }

  private static int[] prompt(Decoder decoder, Scoring scoring, Problem problem) {
    return decoder.tokenizer().prompt(scoring.pose(problem));
  }

  private static int[] solution(Decoder decoder, Problem problem) {
    return decoder.tokenizer().response(requireNonNull(problem.solution()));
  }
}
