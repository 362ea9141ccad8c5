package whetstone.internal.report.run;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Console;
import whetstone.internal.core.Json;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.RolloutStore;
import whetstone.internal.storage.dataset.StepSpec;
import whetstone.internal.storage.fs.Location;

/** Decides whether a stored step is kept, and tells the user what was decided and why. */
public final class RerunPolicy {
  private final Console console;
  private final boolean refresh;
  private final boolean dry;
  private int kept;
  private final Map<Location, String> outdated = new LinkedHashMap<>();

  /**
   * Creates the policy of one command.
   *
   * @param refresh whether to redo what an older revision made
   * @param dry whether to throw {@link Rerun.Pending} in place of any work
   */
  public RerunPolicy(Console console, boolean refresh, boolean dry) {
    this.console = console;
    this.refresh = refresh;
    this.dry = dry;
  }

  public Console console() {
    return console;
  }

  public boolean refreshes() {
    return refresh;
  }

  /** Whether nothing may be written. */
  public boolean isDry() {
    return dry;
  }

  /** The folders that were kept although an older revision made them, each with that reason. */
  public Map<Location, String> outdated() {
    return Collections.unmodifiableMap(outdated);
  }

  /** How many steps have been kept so far. */
  public int keptCount() {
    return kept;
  }

  /** Says that the step in {@code folder} is skipped. */
  public void keep(Location folder, StepComparison comparison) {
    kept++;
    console.note(folder + ": up to date");
    warnIfOutdated(folder, comparison);
  }

  public void warnIfOutdated(Location folder, StepComparison comparison) {
    String reason = new StepComparison(List.of(), comparison.corrected()).reason();
    if (!reason.isEmpty() && outdated.put(folder, reason) == null) {
      console.note(
          "Warning: %s is kept, but %s. Add --refresh to redo it.".formatted(folder, reason));
    }
  }

  /** Call it before a step changes anything in its folder. */
  public void begin(Location folder, Rerun rerun) {
    if (dry) {
      throw new Rerun.Pending(rerun);
    }
    if (rerun.action() == Rerun.Action.REDONE) {
      console.note("%s: starting again, as %s".formatted(folder, rerun.reason()));
    }
  }

  /**
   * Returns the dataset in {@code out} if it is kept. Otherwise it clears the folder and calls
   * {@code write}, with the step to commit.
   *
   * @param input the dataset that the step reads, if it reads one
   */
  public Dataset dataset(
      Location out, StepSpec step, @Nullable Dataset input, Function<StepSpec, Dataset> write) {
    StepSpec written = step;
    Dataset stored = Dataset.whole(out).orElse(null);
    if (stored != null) {
      JsonNode manifest = Json.tree(stored.manifest());
      StepComparison comparison =
          StepComparison.of(step, manifest, UsedVerifiers.of(step, input, stored));
      if (comparison.keeps(refresh)) {
        keep(stored.verified().folder(), comparison);
        RolloutStore.checkOwn(
            stored, file -> console.note("Warning: " + RolloutStore.warning(file)));
        return stored;
      }
      begin(out, Rerun.redone(comparison.reason()));
      if (comparison.changes().isEmpty()
          && step.asStoredIn(manifest).key().equals(stored.manifest().key())) {
        // Under its old key, the same rows get the same fingerprint, and the later steps are kept.
        written = step.asStoredIn(manifest);
      }
    } else if (Dataset.isIn(out)) {
      begin(out, Rerun.redone("a shard is missing"));
    } else {
      boolean begun = out.resolve(RolloutStore.WITHIN_ESTIMATE).exists();
      begin(
          out,
          begun
              ? new Rerun(Rerun.Action.RESUMED, "stored rollouts are reused where they fit")
              : Rerun.NEW);
    }
    Dataset.begin(out, step);
    return write.apply(written);
  }
}
