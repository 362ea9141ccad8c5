package whetstone.internal.training;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.storage.dataset.TrainingLogs;
import whetstone.internal.storage.fs.Location;

/**
 * What an unfinished stage resumes from, in its folder {@code resume/}; docs/reference/training.md
 * has the format. A checkpoint is written beside the one before, and replaces it by one rename,
 * that of {@code state.json}. Files that this does not name are never read.
 */
public final class CheckpointStore {
  static final String FOLDER = "resume";
  static final String STATE = "state.json";

  private static final String STATE_PATH = FOLDER + "/" + STATE;
  private static final String STEP = "step-";
  private static final int FORMAT_VERSION = 1;
  private static final long LEAST_WAIT = Duration.ofSeconds(30).toNanos();

  /** Waiting this many times as long as a checkpoint took holds their cost to 2% of the run. */
  private static final int WAIT_PER_WRITE = 50;

  private final LocalWorkspace stage;
  private final String key;
  private final int every;
  private final LongSupplier clock;

  /** The state found at the start; empty if there was none. */
  private final JsonNode found;

  private long next;

interface StateReader {
void read(JsonNode state, Path tensors) throws IOException;
}

interface TensorWriter {
void write(Path tensors) throws IOException;
}

  /**
   * Finds the checkpoint of the step whose key is {@code key}, and deletes that of any other.
   *
   * @param every steps between checkpoints, or 0 to go by the clock
   */
  public CheckpointStore(LocalWorkspace stage, String key, int every, Consumer<String> notes) {
    this(stage, key, every, notes, System::nanoTime);
  }

  CheckpointStore(
      LocalWorkspace stage, String key, int every, Consumer<String> notes, LongSupplier clock) {
    this.stage = stage;
    this.key = key;
    this.every = every;
    this.clock = clock;
    next = clock.getAsLong() + LEAST_WAIT;
    JsonNode stored = stage.home().resolve(STATE_PATH).exists() ? read() : Json.object();
    found = stored.path("key").asText().equals(key) ? stored : Json.object();
    if (!found.isEmpty()) {
      MetricsLogger.LOGS.forEach(stage::fetch);
      stage.fetch(tensors(step()));
      check();
      keepOnly(step());
      notes.accept("%s: resuming after step %d".formatted(stage.home(), step()));
    } else {
      if (!stored.isEmpty()) {
        notes.accept(
            stage.home()
                + ": starting again, as its settings or inputs changed since its checkpoint");
      }
      delete(stage.home());
    }
  }

  /** The steps that were done before this run. */
  public int step() {
    return found.path("step").asInt();
  }

  /** How much of each log those steps wrote. */
  public JsonNode logs() {
    return found.path("logs");
  }

  /** The state goes first, so that a kill leaves no checkpoint rather than a part of one. */
  public static void delete(Location stage) {
    stage.resolve(STATE_PATH).delete();
    stage.resolve(FOLDER).delete();
  }

  /** Gives {@code into} the state and the folder of tensors, and returns whether there were any. */
  boolean restore(StateReader into) throws IOException {
    if (!found.isEmpty()) {
      try {
        into.read(found, stage.path().resolve(tensors(step())));
      } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
        throw damaged(e);
      }
    }
    return !found.isEmpty();
  }

  /** Writing a checkpoint changes no result, so the clock may decide when. */
  boolean due(int step) {
    return every > 0 ? step % every == 0 : clock.getAsLong() - next >= 0;
  }

  /** {@code writer} puts the tensors into the folder that it is given. */
  void save(int step, MetricsLogger journal, ObjectNode loop, TensorWriter writer)
      throws IOException {
    long start = clock.getAsLong();
    Path tensors = stage.path().resolve(tensors(step));
    writer.write(Files.createDirectories(tensors));
    ObjectNode state =
        Json.object().put("format_version", FORMAT_VERSION).put("key", key).put("step", step);
    state.set("logs", journal.sync());
    ObjectNode files = state.putObject("files");
    for (String name : Location.of(tensors.toString()).children()) {
      files.put(name, sync(tensors.resolve(name)));
    }
    Path partial = stage.path().resolve(STATE_PATH + ".partial");
    Json.MAPPER.writeValue(partial.toFile(), state.setAll(loop));
    sync(partial);
    Files.move(partial, stage.path().resolve(STATE_PATH), StandardCopyOption.ATOMIC_MOVE);
    stage.store(List.of(tensors(step), TrainingLogs.METRICS, TrainingLogs.REWARDS, STATE_PATH));
    keepOnly(step);
    long end = clock.getAsLong();
    next = end + Math.max(LEAST_WAIT, WAIT_PER_WRITE * (end - start));
  }

  /** Deletes the checkpoint before, or what a killed run had written of the next. */
  private void keepOnly(int step) {
    stage.prune(FOLDER, List.of(STATE, STEP + step));
  }

  private JsonNode read() {
    Location file = stage.home().resolve(STATE_PATH);
    try {
      JsonNode state = Json.MAPPER.readTree(file.read());
      if (state.required("format_version").asInt() > FORMAT_VERSION) {
        throw new InputException(
            "%s has format version %s. Upgrade Whetstone to resume from it."
                .formatted(file, state.path("format_version")));
      }
      List.of("key", "step", "logs", "files").forEach(state::required);
      return state;
    } catch (JsonProcessingException | IllegalArgumentException e) {
      throw damaged(e);
    }
  }

  /** Runs before the logs are cut back, so a refusal leaves all as it was. */
  private void check() {
    requireLengths("", logs());
    requireLengths(tensors(step()) + "/", found.path("files"));
  }

  private void requireLengths(String parent, JsonNode lengths) {
    for (Map.Entry<String, JsonNode> entry : lengths.properties()) {
      String file = parent + entry.getKey();
      if (stage.path().resolve(file).toFile().length() < entry.getValue().asLong()) {
        throw new InputException(
            "%s is missing or cut short, and the checkpoint needs it. Put it back, or delete %s to start the stage again."
                .formatted(stage.home().resolve(file), stage.home().resolve(FOLDER)));
      }
    }
  }

  private InputException damaged(Exception cause) {
    return new InputException(
        "%s is damaged. Delete %s to start the stage again."
            .formatted(stage.home().resolve(STATE_PATH), stage.home().resolve(FOLDER)),
        cause);
  }

  private static String tensors(int step) {
    return FOLDER + "/" + STEP + step;
  }

  /** Returns the file's length once it would outlast a power cut. */
  private static long sync(Path file) throws IOException {
    try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
      channel.force(true);
      return channel.size();
    }
  }
}
