package whetstone.internal.jobs.recipe;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigObject;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.storage.Location;

/**
 * What the latest run has left in its folder, for the commands that read one.
 *
 * @param recipe the recipe with its overrides
 * @param summary {@code summary.json}; empty if the run has not ended
 * @param steps its datasets in order, by their paths within the folder. Those of {@code train}
 *     begin with the curation that it drew on
 * @param stages the problems of each stage that has got as far as training or exporting them, by
 *     its name, in order. They may be none, another stage's, or a dataset outside the folder
 * @param gaps a warning for each dataset of the run that is no longer to be had
 */
public record RunFolder(
    Location folder,
    ConfigObject recipe,
    JsonNode summary,
    Map<String, Dataset> steps,
    Map<String, Dataset> stages,
    List<String> gaps) {
  static final String SUMMARY = "summary.json";
  static final String RECIPE = "resolved.conf";
  static final String PROGRESS = "progress.json";
  private static final int FORMAT_VERSION = 1;
  private static final String RERUN = "Delete it and run the recipe again.";

  public static boolean isIn(Location folder) {
    return folder.isFolder() && folder.resolve(RECIPE).exists();
  }

  public static RunFolder open(Location folder) {
    if (!isIn(folder)) {
      throw new InputException(
          "%s is not a run folder: it has no %s. Name the --out of run or train."
              .formatted(folder, RECIPE));
    }
    JsonNode summary = read(folder.resolve(SUMMARY), RERUN);
    JsonNode reached = summary.isEmpty() ? read(folder.resolve(PROGRESS), RERUN) : summary;
    try {
      ConfigObject recipe = ConfigFactory.parseString(folder.resolve(RECIPE).read()).root();
      Trail trail = new Trail(folder, recipe.toConfig(), reached);
      return new RunFolder(folder, recipe, summary, trail.steps, trail.stages, trail.gaps);
    } catch (ConfigException e) {
      throw damaged(folder.resolve(RECIPE), RERUN, e);
    }
  }

  /**
   * Notes how far a run has come. Without this, nothing tells a step that it found up to date from
   * one that it never reached.
   */
  static void reached(Location folder, boolean curates, Collection<String> steps) {
    ObjectNode json = Json.object().put("format_version", FORMAT_VERSION).put("curates", curates);
    ArrayNode funnel = json.putArray("funnel");
    steps.forEach(name -> funnel.addObject().put("folder", name));
    folder.resolve(PROGRESS).write(json.toPrettyString() + "\n");
  }

  /** The recipe's stages in order, whether the run has reached them or not. */
  public List<? extends Config> blocks() {
    return blocks(recipe.toConfig());
  }

  static List<? extends Config> blocks(Config recipe) {
    return recipe.hasPath("stages") ? recipe.getConfigList("stages") : List.of();
  }

  /** The problems that training may use. */
  public Optional<Dataset> pool() {
    return Optional.ofNullable(steps.get(Curation.POOL));
  }

  public Optional<Dataset> heldOut() {
    return Optional.ofNullable(steps.get(Curation.HELD_OUT));
  }

  /** One of the run's JSON files; empty if it does not exist. */
  static JsonNode read(Location file, String remedy) {
    try {
      JsonNode json = file.exists() ? Json.parse(file.read()) : Json.object();
      if (json.path("format_version").asInt() > FORMAT_VERSION) {
        throw new InputException(
            "%s has format version %s. Upgrade Whetstone to read it."
                .formatted(file, json.path("format_version")));
      }
      return json;
    } catch (JsonProcessingException e) {
      throw damaged(file, remedy, e);
    }
  }

  private static InputException damaged(Location file, String remedy, Exception cause) {
    return new InputException(file + " is damaged. " + remedy, cause);
  }
}
