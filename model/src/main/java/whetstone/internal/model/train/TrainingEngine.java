package whetstone.internal.model.train;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import whetstone.internal.model.ModelException;
import whetstone.internal.model.files.DType;
import whetstone.internal.model.natives.Malloc;
import whetstone.internal.model.torch.Placement;
import whetstone.internal.model.torch.Script;
import whetstone.internal.model.torch.Value;
import whetstone.internal.model.torch.Weights;

/**
 * Trains a model in place on a {@link Loss}. It cuts each mini-batch into micro-batches that fit
 * the device, and into smaller ones if memory runs out all the same.
 */
public final class TrainingEngine implements AutoCloseable {
  private static final int MOST_HALVINGS = 6;

  private final TrainableModel model;
  private final Script script;
  private final Options options;
  private final Consumer<String> notes;
  private final MemoryPlan plan;
  private final AdamW optimiser;

  /** A dictionary for a forward pass with the model as it came, if that was to be kept. */
  private final @Nullable Value reference;

  /** The mini-batches whose gradients the next update will apply. */
  private final List<MiniBatch> accumulated = new ArrayList<>();

  /** What activations may take. */
  private final long spareBytes;

  /** How many times memory has run out. */
  private int halvings;

  /**
   * How a model is trained.
   *
   * @param microBatchTokens 0 to choose by the device
   * @param weightDecay of matrices; norms and biases have none
   * @param largestNorm what a longer gradient is scaled down to
   * @param loraRank 0 to train every weight
   * @param keepsReference whether a loss may have a KL term, to the weights as they came
   * @param seed of the adapters' first values
   */
  public record Options(
      int microBatchTokens,
      double weightDecay,
      double largestNorm,
      int loraRank,
      double loraAlpha,
      boolean keepsReference,
      long seed) {}

  public TrainingEngine(TrainableModel model, int microBatchTokens) {
    this(model, new Options(microBatchTokens, 0, 1, 0, 0, false, 0), note -> {});
  }

  /** {@code notes} hears when memory runs out. */
  public TrainingEngine(TrainableModel model, Options options, Consumer<String> notes) {
    this.model = model;
    this.options = options;
    this.notes = notes;
    script = model.script;
    plan = new MemoryPlan(model.architecture(), model.decoder.placement(), options);
    optimiser =
        model.decoder.allocating(
            "the optimiser's state", () -> new AdamW(script, model.startTraining(options, plan)));
    Value kept = null;
    try {
      kept =
          options.keepsReference
              ? model.decoder.allocating("the reference model", this::incoming)
              : null;
      spareBytes = plan.placement().spareBytes(plan.stateBytes());
    } catch (RuntimeException | Error e) {
      optimiser.close();
      if (kept != null) {
        kept.close();
      }
      throw e;
    }
    reference = kept;
  }

  /** With LoRA, the weights never change, so they need no copy. */
  private Value incoming() {
    return options.loraRank > 0
        ? script.call("adapt", model.weights, model.inherited)
        : script.call("duplicate", model.weights);
  }

  /**
   * In float32, generation and training compute the same to about 1e-6, so rollout
   * log-probabilities are ignored.
   */
  public MiniBatch batch(List<TrainingExample> examples, Loss loss) {
    checkArgument(loss.kl() == 0 || options.keepsReference, "A KL term needs a reference.");
    boolean roundsDifferently = plan.placement().type() != DType.FLOAT32;
    return new MiniBatch(
        this, examples.stream().map(example -> example.merged(roundsDifferently)).toList(), loss);
  }

  /** Adds the gradient of −Σ weight · log p(token) to the next update, and returns that loss. */
  public double accumulate(List<TrainingExample> examples, double temperature) {
    return -batch(examples, Loss.likelihood(temperature)).accumulate().likelihood();
  }

  List<MiniBatch.Scores> measure(MiniBatch batch, boolean withReference) {
    return retrying(
        () -> {
          try (Value weights =
              withReference
                  ? script.call("same_tensors", requireNonNull(reference))
                  : model.forwardWeights()) {
            return pass(
                batch,
                2,
                micro ->
                    script.infer(
                        "measure",
                        weights,
                        micro.tensors(),
                        micro.queries(),
                        micro.keys(),
                        sizes(micro),
                        batch.loss.temperature()));
          }
        });
  }

  List<MiniBatch.Scores> accumulate(MiniBatch batch) {
    int before = halvings;
    List<MiniBatch.Scores> scores =
        retrying(
            () -> {
              if (halvings > before) {
                // The pass that failed has added a part of its gradient.
                optimiser.gradients.clear();
                accumulated.forEach(this::backward);
              }
              return backward(batch);
            });
    accumulated.add(batch);
    return scores;
  }

  private List<MiniBatch.Scores> backward(MiniBatch batch) {
    List<Object> leading =
        options.loraRank > 0
            ? List.of(model.weights, model.inherited, optimiser.trained, model.adapterScale())
            : List.of(model.weights);
    return pass(
        batch,
        4,
        micro -> {
          List<Object> arguments = new ArrayList<>(leading);
          arguments.addAll(
              List.of(
                  optimiser.gradients,
                  micro.tensors(),
                  micro.queries(),
                  micro.keys(),
                  sizes(micro),
                  batch.terms(micro),
                  batch.loss.settings()));
          return script.call(
              options.loraRank > 0 ? "accumulate_adapter" : "accumulate", arguments.toArray());
        });
  }

  private long[] sizes(MicroBatch micro) {
    return plan.sizes(micro.tokens(), spareBytes, halvings).toArray();
  }

  /** Runs {@code method} on each micro-batch, and copies all their results to the host at once. */
  private List<MiniBatch.Scores> pass(
      MiniBatch batch, int columns, Function<MicroBatch, Value> method) {
    List<MicroBatch> micros =
        MicroBatch.of(
            batch.examples,
            plan.microBatchTokens(spareBytes, halvings),
            plan.placement().type() == DType.FLOAT32);
    List<MiniBatch.Scores> scores = new ArrayList<>();
    if (micros.isEmpty()) {
      return scores;
    }
    List<Value> results = new ArrayList<>();
    float[] numbers;
    try {
      for (MicroBatch micro : micros) {
        results.add(
            plan.isLargeForCpu(micro.tokens())
                ? Malloc.frugally(() -> method.apply(micro))
                : method.apply(micro));
      }
      try (Value all = script.infer("concatenate", results)) {
        numbers = all.floats();
      }
    } finally {
      results.forEach(Value::close);
    }
    int at = 0;
    for (MicroBatch micro : micros) {
      for (TrainingExample.Response response : micro.responses) {
        int end = at + columns * response.tokens().length;
        scores.add(new MiniBatch.Scores(response, Arrays.copyOfRange(numbers, at, end), columns));
        at = end;
      }
    }
    return scores;
  }

  private <T> T retrying(Supplier<T> work) {
    while (true) {
      try {
        return work.get();
      } catch (RuntimeException e) {
        if (!Placement.isOutOfMemory(e)) {
          throw e;
        }
        if (halvings == MOST_HALVINGS) {
          throw new ModelException(
              "The device has no memory to train on even one sequence. Lower max-tokens, or run the recipe with --dry-run for other ways.",
              e);
        }
        halvings++;
        notes.accept(
            "Memory ran out. Trying again with micro-batches of %d tokens, and more layers recomputed."
                .formatted(plan.microBatchTokens(spareBytes, halvings)));
      }
    }
  }

  /** Applies the accumulated gradient, and returns its norm before clipping. */
  public double update(double learningRate) {
    accumulated.clear();
    double norm = optimiser.step(learningRate, options.largestNorm, options.weightDecay);
    model.refresh();
    return norm;
  }

  /** Writes all that the next update depends on into {@code folder}, beside any other files. */
  public void save(Path folder) throws IOException {
    optimiser.save(folder);
  }

  /** Takes up where {@link #save} left off. The weights that it began with stay the reference. */
  public void restore(Path folder) throws IOException {
    optimiser.restore(folder);
    model.refresh();
  }

  Weights gradients() {
    return optimiser.gradients;
  }

  @Override
  public void close() {
    optimiser.close();
    if (reference != null) {
      reference.close();
    }
  }
}
