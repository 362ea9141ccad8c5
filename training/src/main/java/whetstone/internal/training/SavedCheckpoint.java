package whetstone.internal.training;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.stream.Stream;
import whetstone.internal.core.Json;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.storage.fs.Renames;

/**
 * A checkpoint with the optimiser's state, as it lies in a stage's folder or among what was set
 * aside from it.
 *
 * @param stage the folder with the logs that it goes on from
 * @param folder holds {@code state.json} and the tensors
 */
public record SavedCheckpoint(Location stage, Location folder, JsonNode state) {
  /**
   * Lists the checkpoint that the stage resumes from, and then those that it kept for a longer run.
   */
  public static List<SavedCheckpoint> in(Location stage) {
    Location kept = stage.resolve(CheckpointStore.KEPT);
    return Stream.concat(
            Stream.of(stage.resolve(CheckpointStore.FOLDER)),
            kept.children().stream().map(kept::resolve))
        .filter(folder -> folder.isFolder() && folder.resolve(CheckpointStore.STATE).exists())
        .map(folder -> new SavedCheckpoint(stage, folder, CheckpointStore.read(folder)))
        .filter(saved -> saved.isLatest() || saved.isWhole())
        .toList();
  }

  public int step() {
    return state.path("step").asInt();
  }

  /** Whether it is the one that an interrupted stage wrote last. */
  public boolean isLatest() {
    return folder.equals(stage.resolve(CheckpointStore.FOLDER));
  }

  /**
   * The step that wrote it, with the fields of {@code step.json}. Early releases stored only its
   * key.
   */
  public JsonNode madeBy() {
    return state.has(CheckpointStore.MADE_BY)
        ? state.path(CheckpointStore.MADE_BY)
        : Json.object().set("key", state.path("key"));
  }

  /** Whether its tensors and the logs are as long as it recorded. */
  public boolean isWhole() {
    return hasLengths(stage, state.path("logs"))
        && hasLengths(folder.resolve(CheckpointStore.STEP + step()), state.path("files"));
  }

  private static boolean hasLengths(Location folder, JsonNode lengths) {
    return lengths
        .propertyStream()
        .allMatch(
            file ->
                folder
                    .resolve(file.getKey())
                    .status()
                    .filter(status -> status.getLen() >= file.getValue().asLong())
                    .isPresent());
  }

  /** Moves it to where {@code target} keeps the checkpoints for a longer run. */
  public void keepIn(Location target) {
    Location kept = target.resolve(CheckpointStore.KEPT).resolve(CheckpointStore.STEP + step());
    if (!Renames.holdsData(kept)) {
      Renames.move(folder, kept);
    }
  }

  /** Makes it the checkpoint that the step with this {@code key} resumes from in {@code target}. */
  public void resumeIn(Location target, String key) {
    Location resume = target.resolve(CheckpointStore.FOLDER);
    if (!folder.equals(resume)) {
      CheckpointStore.delete(target);
      Renames.move(folder, resume);
    }
    if (!state.path("key").asText().equals(key)) {
      ObjectNode renamed = state.deepCopy();
      resume
          .resolve(CheckpointStore.STATE)
          .write(renamed.put("key", key).set(CheckpointStore.MADE_BY, madeBy()).toString());
    }
  }
}
