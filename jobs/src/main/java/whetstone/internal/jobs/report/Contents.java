package whetstone.internal.jobs.report;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Lists;
import com.typesafe.config.Config;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Manifest;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.jobs.recipe.Receipt;
import whetstone.internal.jobs.recipe.RunFolder;
import whetstone.internal.jobs.steps.Estimation;

/** All that a report says, gathered once. */
final class Contents {
  private static final int STEPS = 2048;
  private static final int ESTIMATES = 512;
  private static final int WARNINGS = 256;

  private final ObjectNode facts = Json.object();
  private final Set<String> warnings = new LinkedHashSet<>();
  private final List<Fates> funnel = new ArrayList<>();
  private final List<PassRates> estimates = new ArrayList<>();
  private final ObjectNode evaluations = Json.object();
  private final Curves warmUp;
  private final Curves stages;

  Contents(Dataset dataset) {
    String name = dataset.folder().name();
    facts.put("kind", "dataset").put("name", Texts.name(name));
    funnel.add(new Fates(name, dataset, null));
    Manifest manifest = dataset.manifest();
    if (dataset.size() == 0) {
      warnings.add("This dataset has no problems left. The funnel says why.");
    }
    if (manifest.step().equals("estimate")) {
      warnings.addAll(Estimation.warnings(dataset, PassRates.band(dataset, List.of())));
    }
    if (manifest.totals().containsKey("rollouts") || manifest.step().equals("select")) {
      estimates.add(new PassRates(name, dataset, List.of()));
    }
    warmUp = new Curves(Map.of());
    stages = warmUp;
  }

  Contents(RunFolder run) {
    JsonNode summary = run.summary();
    facts.put("kind", "run").put("name", Texts.name(run.folder().name()));
    facts.put("model", Texts.note(Json.text(summary.path("model"))));
    Stream.of("seconds", "tokens").forEach(name -> facts.set(name, summary.get(name)));
    run.pool().ifPresent(pool -> facts.put("curated", pool.size()));
    if (summary.isEmpty()) {
      warnings.add(
          "This run has not ended: it is running, or was stopped. These are its results so far.");
    } else if (summary.has("waiting")) {
      warnings.add(summary.at("/waiting/next").asText().strip());
    }
    warnings.addAll(run.gaps());
    summary.path("warnings").forEach(warning -> warnings.add(warning.asText()));
    run.steps().forEach((label, dataset) -> step(run, label, dataset));
    Map<String, Location> trained = trained(run);
    if (summary.isEmpty()) {
      trained.values().stream()
          .flatMap(folder -> Receipt.read(folder).at("/results/warnings").valueStream())
          .forEach(warning -> warnings.add(warning.asText()));
    }
    boolean taught = run.steps().containsKey("warm-up/dataset");
    warmUp = new Curves(taught ? Map.of("warm-up", run.folder().resolve("warm-up")) : Map.of());
    stages = new Curves(trained);
    evaluations(run);
  }

  private void step(RunFolder run, String label, Dataset dataset) {
    // The other side of the split, which would count the whole corpus as dropped.
    if (dataset.manifest().step().equals("held-out")) {
      return;
    }
    Fates before = funnel.stream().filter(step -> step.feeds(dataset)).findFirst().orElse(null);
    funnel.add(new Fates(label, dataset, before));
    if (dataset.manifest().step().equals("estimate")) {
      List<Dataset> selections = new ArrayList<>();
      Dataset last = dataset;
      for (Dataset next : run.steps().values()) {
        if (next.manifest().step().equals("select")
            && next.follows(last)
            && next.folder().parent().equals(dataset.folder().parent())) {
          selections.add(next);
          last = next;
        }
      }
      estimates.add(new PassRates(label, dataset, selections));
      if (run.summary().isEmpty()) {
        warnings.addAll(Estimation.warnings(dataset, PassRates.band(dataset, selections)));
      }
    }
  }

  /** The folders in which this run, and not an earlier recipe, may have trained with GRPO. */
  private static Map<String, Location> trained(RunFolder run) {
    Map<String, Location> folders = new LinkedHashMap<>();
    boolean ended = !run.summary().isEmpty() && !run.summary().has("waiting");
    for (Config stage : run.blocks()) {
      String name = stage.getString("name");
      Location folder = run.folder().resolve("stages/" + name);
      boolean reached = ended || run.stages().containsKey(name);
      if (reached && stage.hasPath("probe")) {
        folders.put(name + "/probe", folder.resolve("probe"));
      }
      if (reached && !stage.hasPath("external")) {
        folders.put(name, folder);
      }
    }
    return folders;
  }

  private void evaluations(RunFolder run) {
    if (run.summary().at("/eval/details") instanceof ObjectNode details) {
      evaluations.setAll(details);
    } else if (run.summary().isEmpty() && run.heldOut().isPresent() && !run.stages().isEmpty()) {
      // Before its first stage the run evaluates, so this is not an earlier run's.
      JsonNode before = Receipt.read(run.folder().resolve("eval/before"));
      if (before.has("results")) {
        evaluations.set("before", before.get("results"));
      }
    }
    if (run.blocks().isEmpty()) {
      // With no stage between them, the two are one measurement.
      evaluations.remove("after");
    }
  }

  ObjectNode json(Room room) {
    ObjectNode json =
        facts
            .deepCopy()
            .put("shortened", room.divisor() > 1)
            .put("warning_count", warnings.size())
            .put("step_count", funnel.size())
            .put("estimate_count", estimates.size());
    List<String> shown = room.first(WARNINGS, List.copyOf(warnings));
    json.set("warnings", Json.tree(Lists.transform(shown, Texts::note)));
    json.putArray("funnel")
        .addAll(Lists.transform(room.first(STEPS, funnel), step -> step.json(room)));
    json.putArray("estimates")
        .addAll(Lists.transform(room.first(ESTIMATES, estimates), rates -> rates.json(room)));
    json.set("warm_up", warmUp.json(room));
    json.set("training", stages.json(room));
    return evaluations.has("before") ? json.set("accuracy", Scores.json(evaluations, room)) : json;
  }
}
