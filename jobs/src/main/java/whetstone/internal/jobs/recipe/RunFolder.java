package whetstone.internal.jobs.recipe;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigObject;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Location;

/**
 * What a run has left in its folder, for the commands that read one.
 *
 * @param recipe the recipe with its overrides
 * @param summary {@code summary.json}; empty if the run has not ended
 * @param steps its datasets in the order of their making, by their paths within the folder
 */
public record RunFolder(
    Location folder, ConfigObject recipe, JsonNode summary, Map<String, Dataset> steps) {
  static final String SUMMARY = "summary.json";
  static final String RECIPE = "resolved.conf";

  public static boolean isIn(Location folder) {
    return folder.isFolder() && folder.resolve(RECIPE).exists();
  }

  public static RunFolder open(Location folder) {
    Location file = folder.resolve(SUMMARY);
    JsonNode summary;
    try {
      summary = file.exists() ? Json.parse(file.read()) : Json.object();
    } catch (JsonProcessingException e) {
      throw new InputException(file + " is damaged. Run the recipe again to write it anew.", e);
    }
    List<String> names =
        new ArrayList<>(List.of("ingest", "dedupe", "split", Curation.HELD_OUT, Curation.POOL));
    summary.path("funnel").forEach(step -> names.add(step.path("folder").asText()));
    Map<String, Dataset> steps = new LinkedHashMap<>();
    names.stream()
        .filter(name -> Dataset.isIn(folder.resolve(name)))
        .forEach(name -> steps.put(name, Dataset.open(folder.resolve(name))));
    return new RunFolder(
        folder, ConfigFactory.parseString(folder.resolve(RECIPE).read()).root(), summary, steps);
  }

  /** The problems that training may use. */
  public Optional<Dataset> pool() {
    return Optional.ofNullable(steps.get(Curation.POOL));
  }

  public Optional<Dataset> heldOut() {
    return Optional.ofNullable(steps.get(Curation.HELD_OUT));
  }

  /** The problems that each stage selected, by its name, in the recipe's order. */
  public Map<String, Dataset> stages() {
    Map<String, Dataset> stages = new LinkedHashMap<>();
    steps.forEach(
        (name, dataset) -> {
          if (name.startsWith("stages/") && !name.endsWith("/replay")) {
            stages.put(dataset.folder().parent().name(), dataset);
          }
        });
    return stages;
  }
}
