package whetstone.internal.report.run;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Stream;
import whetstone.internal.core.Console;
import whetstone.internal.core.Json;
import whetstone.internal.storage.dataset.StepSpec;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.storage.fs.OwnedFolder;
import whetstone.internal.storage.fs.StorageException;

/**
 * The {@code step.json} that, written last, marks a step whose output is not a dataset as finished.
 */
public final class StepMarker {
  public static final String FILE = "step.json";
  private static final int FORMAT_VERSION = 1;

  private StepMarker() {}

  /** The one in {@code folder}; empty if its step is not finished. */
  public static JsonNode read(Location folder) {
    return RunFolder.read(folder.resolve(FILE), "Delete it to redo its step.");
  }

  /** Does the step, and returns the results to store. */
  public interface Work {
    ObjectNode results() throws IOException;
  }

  /**
   * The step's results: stored ones if it is finished and {@code outputs} are there, or else new
   * ones.
   *
   * @param outputs what it writes in {@code folder}, which is deleted before it runs again
   */
  public static JsonNode obtain(
      Console console, Location folder, StepSpec step, List<String> outputs, Work work) {
    return obtain(console, folder, step, outputs, List.of(), work);
  }

  /** The same for work that can resume, and so decides itself what is kept of its {@code logs}. */
  public static JsonNode obtain(
      Console console,
      Location folder,
      StepSpec step,
      List<String> outputs,
      List<String> logs,
      Work work) {
    OwnedFolder.claim(folder, step.name());

    try {
      JsonNode stored = read(folder);
      if (stored.path("key").asText().equals(step.key())
          && Stream.concat(outputs.stream(), logs.stream())
              .allMatch(name -> folder.resolve(name).exists())) {
        console.note(folder + ": up to date");
        return stored.path("results");
      }
      withdraw(folder, outputs);
      long start = System.nanoTime();
      ObjectNode results = work.results();
      ObjectNode marker =
          Json.object()
              .put("format_version", FORMAT_VERSION)
              .put("step", step.name())
              .put("key", step.key());
      marker.set("settings", step.settings());
      marker.set("inputs", Json.tree(step.inputs()));
      folder.resolve(FILE).write(marker.set("results", results).toPrettyString() + "\n");
      console.note(folder + ": done in " + Console.clock((System.nanoTime() - start) / 1e9));
      return results;

    } catch (IOException e) {
      throw StorageException.of(folder, e);
    } catch (UncheckedIOException e) {
      throw e instanceof StorageException
          ? e
          : StorageException.of(folder, requireNonNull(e.getCause()));
    }
  }

  /** Makes the step unfinished, and deletes its outputs. */
  public static void withdraw(Location folder, List<String> outputs) {
    folder.resolve(FILE).delete();
    outputs.forEach(name -> folder.resolve(name).delete());
  }
}
