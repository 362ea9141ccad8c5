package whetstone.internal.jobs.recipe;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.report.run.UsedVerifiers;
import whetstone.internal.storage.dataset.StepSpec;
import whetstone.internal.training.OptimizerSettings;

/**
 * Recognises a stage's checkpoint from an early release. That stored only the stage's key, which
 * also covered what changes no result, so this tries the likely earlier values of those.
 *
 * @param evaluation the step of the held-out evaluation, whose key was an input; null if there is
 *     none
 */
record FormerKeys(StepSpec stage, UsedVerifiers used, @Nullable StepSpec evaluation)
    implements Predicate<String> {
  /** The place of the verifiers' hash among the inputs of a stage and of an evaluation. */
  private static final int VERIFIERS = 2;

  @Override
  public boolean test(String key) {
    return used.formerHashes(stage.settings().path("scoring"))
        .flatMap(this::keys)
        .anyMatch(key::equals);
  }

  /**
   * The keys with this hash, and with micro-batch-tokens and eval-every as they are now or unset.
   */
  private Stream<String> keys(String verifiers) {
    ObjectNode unsetBatch = stage.settings().deepCopy();
    unsetBatch
        .withObjectProperty("optimiser")
        .put("micro_batch_tokens", OptimizerSettings.UNSET_MICRO_BATCH);
    List<String> inputs = inputs(stage, verifiers);
    List<String> evaluated = new ArrayList<>(inputs);
    if (evaluation != null) {
      evaluated.add(key(evaluation, evaluation.settings(), inputs(evaluation, verifiers)));
    }
    return Stream.of(stage.settings(), unsetBatch)
        .flatMap(
            settings ->
                Stream.of(
                    key(stage, settings, evaluated),
                    key(stage, ((ObjectNode) settings).deepCopy().without("eval_every"), inputs)));
  }

  private static List<String> inputs(StepSpec step, String verifiers) {
    List<String> inputs = new ArrayList<>(step.inputs());
    inputs.set(VERIFIERS, verifiers);
    return inputs;
  }

  private static String key(StepSpec step, JsonNode settings, List<String> inputs) {
    return new StepSpec(step.name(), step.version(), settings, inputs).key();
  }
}
