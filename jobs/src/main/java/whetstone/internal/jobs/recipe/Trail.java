package whetstone.internal.jobs.recipe;

import com.fasterxml.jackson.databind.JsonNode;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigList;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.storage.Location;

/**
 * Follows a recipe through its run folder, as far as the run went. It reads the recipe's shape
 * alone, since the files, models and plug-ins that {@link Recipe} checks may be gone.
 */
final class Trail {
  final Map<String, Dataset> steps = new LinkedHashMap<>();
  final Map<String, Dataset> stages = new LinkedHashMap<>();
  final List<String> gaps = new ArrayList<>();

  private final Location folder;
  private final boolean curates;
  private final Set<String> listed = new HashSet<>();

  /**
   * Runs of earlier releases list nothing until they end, so only fingerprints chain their steps.
   */
  private final boolean lists;

  /** What a stage's {@code from} may name. */
  private final Map<String, @Nullable Dataset> starts = new HashMap<>();

  private final boolean ended;
  private boolean stopped;

  /** {@code reached} has the funnel so far, or is empty. */
  Trail(Location folder, Config recipe, JsonNode reached) {
    this.folder = folder;
    reached.path("funnel").forEach(step -> listed.add(step.path("folder").asText()));
    lists = !reached.isEmpty();
    ended = lists && !reached.has("curates");
    curates =
        lists
            ? reached.path("curates").asBoolean(listed.contains("ingest"))
            : recipe.hasPath("sources") && folder.resolve("ingest").exists();
    List<? extends Config> blocks = RunFolder.blocks(recipe);
    Config warmUp = recipe.hasPath("warm-up") ? recipe.getConfig("warm-up") : null;
    if (curates) {
      curation(recipe);
    } else {
      borrowed(Stream.concat(Stream.ofNullable(warmUp), blocks.stream()).toList());
    }
    if (warmUp != null) {
      Dataset taught = step("warm-up/dataset", start(warmUp, "warm-up/"));
      stopped |= !hasTrained("warm-up/", taught);
    }
    for (int index = 0; index < blocks.size() && !stopped; index++) {
      stage(blocks.get(index));
    }
  }

  private void curation(Config recipe) {
    Dataset pool = step("dedupe", step("ingest", null));
    if (recipe.hasPath("held-out.size")) {
      // The funnel has one side of a split, and the other is made just before it.
      if (listed.contains("split")) {
        listed.add(Curation.HELD_OUT);
      }
      Dataset whole = pool;
      pool = step("split", whole);
      step(Curation.HELD_OUT, whole);
    } else if (recipe.hasPath("held-out")) {
      step(Curation.HELD_OUT, null);
    }
    step(Curation.POOL, pool);
  }

  /** The curation of an earlier run, where {@code train} draws on it. */
  private void borrowed(List<Config> blocks) {
    if (blocks.stream().allMatch(block -> block.hasPath("dataset") || block.hasPath("from"))) {
      return;
    }
    Dataset pool = find(Curation.POOL);
    if (pool == null) {
      gaps.add(folder.resolve(Curation.POOL) + " is gone.");
      return;
    }
    Deque<Dataset> chain = new ArrayDeque<>(List.of(pool));
    for (String name : List.of("split", "dedupe", "ingest")) {
      Dataset before = find(name);
      if (before != null && chain.getFirst().follows(before)) {
        chain.addFirst(before);
      }
    }
    chain.removeLast();
    chain.forEach(dataset -> steps.put(dataset.folder().name(), dataset));
    Dataset heldOut = find(Curation.HELD_OUT);
    if (heldOut != null && blocks.stream().noneMatch(block -> block.hasPath("dataset"))) {
      steps.put(Curation.HELD_OUT, heldOut);
    }
    steps.put(Curation.POOL, pool);
  }

  private void stage(Config stage) {
    String name = stage.getString("name");
    String within = "stages/" + name + "/";
    Dataset problems = start(stage, within);
    if (stage.hasPath("limit")) {
      problems = step(within + "sample", problems);
    }
    List<String> selections = selections(stage);
    // Whether a selector brings an estimate with it shows in what the selector read.
    if (stage.hasPath("estimate")
        || (!selections.isEmpty()
            && isNext(within + "estimate", problems)
            && (lists || !isNext(within + selections.get(0), problems)))) {
      problems = step(within + "estimate", problems);
      starts.put(name + Stage.ESTIMATE, problems);
    }
    for (String selection : selections) {
      // A selector by history is passed over when no problems are left.
      if (problems == null || problems.size() > 0 || isNext(within + selection, problems)) {
        problems = step(within + selection, problems);
      }
    }
    if (stopped) {
      return;
    }
    Dataset replay = lists ? null : find(within + "replay");
    if (listed.contains(within + "replay")
        || (replay != null && trainedOn(within).contains(replay.fingerprint()))) {
      step(within + "replay", null);
    }
    starts.put(name, problems);
    if (problems == null) {
      gaps.add(
          "The problems of the stage %s are gone or have changed%s."
              .formatted(
                  name, stage.hasPath("dataset") ? ": it read " + stage.getString("dataset") : ""));
    } else {
      stages.put(name, problems);
    }
    boolean skipped = problems != null && problems.size() == 0;
    stopped =
        !skipped
            && (stage.hasPath("external")
                ? !stage.hasPath("external.model")
                : !hasTrained(within, problems));
  }

  /** The folders of a stage's selectors, and of the estimates between them. */
  private static List<String> selections(Config stage) {
    if (!stage.hasPath("select")) {
      return List.of();
    }
    List<String> names = new ArrayList<>();
    int number = 0;
    for (Config selector :
        stage.getValue("select") instanceof ConfigList
            ? stage.getConfigList("select")
            : List.of(stage.getConfig("select"))) {
      if (selector.hasPath("shortlist")) {
        number++;
        names.addAll(List.of("select-" + number, "estimate-" + (number + 1)));
      }
      number++;
      names.add("select-" + number);
    }
    if (number > 0) {
      names.set(names.size() - 1, "dataset");
    }
    return names;
  }

  /** What the warm-up or a stage starts from; null if that is gone. */
  private @Nullable Dataset start(Config block, String within) {
    if (!block.hasPath("dataset")) {
      return block.hasPath("from") ? starts.get(block.getString("from")) : steps.get(Curation.POOL);
    }
    if (curates) {
      return step(within + Curation.POOL, null);
    }
    Location named = Location.of(block.getString("dataset"));
    Dataset own = Dataset.isIn(named) ? Dataset.open(named) : null;
    // It lies outside the folder, where anything may have happened to it since.
    List<String> read = ended && !block.hasPath("external") ? trainedOn(within) : List.of();
    return own != null && (read.isEmpty() || read.contains(own.fingerprint())) ? own : null;
  }

  /** Takes a step that the run cannot have gone past without making. */
  private @Nullable Dataset step(String name, @Nullable Dataset input) {
    stopped |= !isNext(name, input);
    if (stopped) {
      return null;
    }
    Dataset dataset = find(name);
    if (dataset == null) {
      gaps.add(folder.resolve(name) + " is gone.");
    } else {
      steps.put(name, dataset);
    }
    return dataset;
  }

  private boolean isNext(String name, @Nullable Dataset input) {
    if (lists) {
      return listed.contains(name);
    }
    Dataset dataset = find(name);
    return dataset != null && (input == null || dataset.follows(input));
  }

  private boolean hasTrained(String within, @Nullable Dataset problems) {
    List<String> read = trainedOn(within);
    return ended || (problems == null ? !read.isEmpty() : read.contains(problems.fingerprint()));
  }

  /** The fingerprints that a finished training read. */
  private List<String> trainedOn(String within) {
    return Receipt.read(folder.resolve(StringUtils.chop(within)))
        .path("inputs")
        .valueStream()
        .map(JsonNode::asText)
        .toList();
  }

  private @Nullable Dataset find(String name) {
    return Dataset.isIn(folder.resolve(name)) ? Dataset.open(folder.resolve(name)) : null;
  }
}
