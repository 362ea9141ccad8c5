package whetstone.internal.jobs.recipe;

import java.util.List;
import java.util.function.BiConsumer;
import whetstone.internal.core.Help;
import whetstone.internal.core.Key;
import whetstone.internal.core.KeySpec;
import whetstone.internal.core.Settings;

/**
 * A kind of step that a recipe can ask for.
 *
 * @param keys the keys that it owns, at the top level of the recipe or in a stage
 * @param add given that block, adds the steps that it asks for, if any
 */
record StepType(List<KeySpec> keys, BiConsumer<PipelineBuilder, Settings> add) {
  private record StageKeys(
      @Help("The stage's name, which is also its folder's.") @Key(name = "name") String name) {}

  /** A type whose only key is a block with the keys {@code within}. */
  static StepType ofBlock(
      String name, String help, List<KeySpec> within, BiConsumer<PipelineBuilder, Settings> add) {
    return new StepType(List.of(KeySpec.block(name, help, within)), add);
  }

  /** The recipe's stages, each made of these steps. */
  static StepType stages(List<StepType> types) {
    List<KeySpec> keys = KeySpec.concat(KeySpec.of(StageKeys.class), keys(types));
    return ofBlock(
        "stages",
        "A list of training stages. Each starts from the model of the one before.",
        keys,
        (pipeline, recipe) ->
            recipe.blocks("stages").forEach(stage -> pipeline.addStage(stage.allow(keys), types)));
  }

  static List<KeySpec> keys(List<StepType> types) {
    return types.stream().flatMap(type -> type.keys.stream()).toList();
  }
}
