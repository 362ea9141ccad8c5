package whetstone.internal.jobs.compare;

import com.google.common.collect.ImmutableList;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigObject;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Settings;
import whetstone.internal.curation.dataset.Manifest;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.curation.storage.OwnedFolder;
import whetstone.internal.jobs.recipe.Receipt;

/** A valid recipe with one seed, and the folder that it runs in. */
record Entrant(String name, long seed, ConfigObject recipe, Location folder) {
  private static final List<String> CURATION =
      List.of("ingest", "dedupe", "held-out", "split", "decontam");
  private static final List<String> MODEL = List.of("scratch-model", "warm-up", "eval/before");

  private static final Set<String> LAST = Set.of(Manifest.FILE, Receipt.FILE);

  Settings settings() {
    return new Settings(recipe);
  }

  /** Refuses a recipe whose accuracy would not mean what {@code baseline}'s does. */
  void requireSameTestAs(Entrant baseline) {
    List<String> keys = new ArrayList<>(List.of("held-out"));
    if (settings().block("held-out").has("size")) {
      keys.addAll(List.of("sources", "dedupe"));
    }
    for (String key : keys) {
      if (!Objects.equals(value(key), baseline.value(key))) {
        throw new InputException(
            "%s and %s differ in %s, so their held-out problems differ. Give both one held-out.path."
                .formatted(baseline.name, name, key));
      }
    }
    if (!evaluation().equals(baseline.evaluation())
        || !Objects.equals(value("verifiers"), baseline.value("verifiers"))) {
      throw new InputException(
          "%s and %s differ in eval, generation or verifiers, so they are not scored alike. Give both the same."
              .formatted(baseline.name, name));
    }
  }

  /**
   * Copies the steps that {@code done} has run with the same settings. This only saves time: each
   * step still checks its own key, and runs if that differs.
   */
  void borrowFrom(Entrant done) {
    if (!without("stages", "train", "model", "scratch-model", "warm-up")
        .equals(done.without("stages", "train", "model", "scratch-model", "warm-up"))) {
      return;
    }
    OwnedFolder.claim(folder, "run");
    CURATION.forEach(step -> copy(done, step));
    if (!without("stages", "train").equals(done.without("stages", "train"))) {
      return;
    }
    MODEL.forEach(step -> copy(done, step));
    ConfigObject stage = firstStage();
    if (stage.containsKey("estimate") && stage.equals(done.firstStage())) {
      String place = "stages/" + new Settings(stage).text("name");
      OwnedFolder.claim(folder.resolve(place), "stage");
      copy(done, place + "/estimate");
    }
  }

  private void copy(Entrant done, String step) {
    if (done.folder.resolve(step).isFolder() && !folder.resolve(step).exists()) {
      copy(done.folder.resolve(step), folder.resolve(step));
    }
  }

  /** Half a copy must not pass for a finished step, so the file that says it is one goes last. */
  private static void copy(Location from, Location to) {
    for (String name :
        ImmutableList.sortedCopyOf(Comparator.comparing(LAST::contains), from.children())) {
      if (from.resolve(name).isFolder()) {
        copy(from.resolve(name), to.resolve(name));
      } else {
        from.resolve(name).copyTo(to.resolve(name));
      }
    }
  }

  /** The keys of the first stage that decide its estimate. */
  private ConfigObject firstStage() {
    ConfigObject stage = recipe.toConfig().getObjectList("stages").get(0);
    return stage.withoutKey("probe").withoutKey("select").withoutKey("train");
  }

  private Map<String, Object> evaluation() {
    return block("eval").withFallback(block("generation")).root().unwrapped();
  }

  private Config block(String key) {
    return settings().has(key) ? recipe.toConfig().getConfig(key) : ConfigFactory.empty();
  }

  private @Nullable Object value(String key) {
    return recipe.unwrapped().get(key);
  }

  private Map<String, Object> without(String... keys) {
    Map<String, Object> rest = new HashMap<>(recipe.unwrapped());
    Stream.of(keys).forEach(rest::remove);
    return rest;
  }
}
