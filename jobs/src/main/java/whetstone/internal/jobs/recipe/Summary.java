package whetstone.internal.jobs.recipe;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Location;
import whetstone.internal.jobs.Console;
import whetstone.internal.jobs.Funnel;
import whetstone.internal.jobs.steps.Evaluation;
import whetstone.internal.jobs.steps.Model;

/** What a run did: {@code summary.json}, and the text that ends it. */
public final class Summary {
  private final Location out;
  private final Map<String, Dataset> funnel = new LinkedHashMap<>();
  private final Map<String, JsonNode> evaluations = new LinkedHashMap<>();
  private final List<String> warnings = new ArrayList<>();
  private final long start = System.nanoTime();
  private @Nullable Model model;

  Summary(Location out) {
    this.out = out;
  }

  /** Adds a step to the funnel, and returns its dataset. */
  Dataset count(Dataset dataset) {
    funnel.put(dataset.folder().address().substring(out.address().length() + 1), dataset);
    return dataset;
  }

  void evaluated(String when, JsonNode figures) {
    evaluations.put(when, figures);
  }

  void warn(String warning) {
    warnings.add(warning);
  }

  void endedWith(Model trained) {
    model = trained;
  }

  public ObjectNode json() {
    ObjectNode json = Json.object().put("format_version", 1);
    ArrayNode steps = json.putArray("funnel");
    funnel.forEach(
        (folder, dataset) ->
            steps.addObject().put("folder", folder).setAll(dataset.manifest().summary()));
    if (!evaluations.isEmpty()) {
      ObjectNode eval = json.putObject("eval");
      evaluations.forEach((when, figures) -> eval.set(when, figures.path("pass_at_1")));
      eval.putObject("details").setAll(evaluations);
    }
    json.put("model", model == null ? null : model.address());
    json.set("warnings", Json.tree(warnings));
    return json.put("seconds", Math.round(seconds()));
  }

  public String text() {
    StringBuilder text = new StringBuilder(funnel.isEmpty() ? "" : "\n" + Funnel.table(funnel));
    if (!evaluations.isEmpty()) {
      Map<String, JsonNode> lines = new LinkedHashMap<>();
      evaluations.forEach(
          (when, figures) -> {
            lines.put("held-out, " + when + " GRPO", figures);
            if (figures.path("domains").size() > 1) {
              figures
                  .path("domains")
                  .properties()
                  .forEach(
                      domain -> lines.put("  " + domain.getKey() + ", " + when, domain.getValue()));
            }
          });
      text.append('\n').append(Evaluation.table(lines));
    }
    text.append('\n');
    warnings.forEach(warning -> text.append("Warning: ").append(warning).append('\n'));
    if (model != null) {
      text.append("Model:   ").append(new Location(model.address())).append('\n');
    }
    return text
        + "Outputs: %s (see summary.json)\nTime:    %s\n".formatted(out, Console.clock(seconds()));
  }

  private double seconds() {
    return (System.nanoTime() - start) / 1e9;
  }
}
