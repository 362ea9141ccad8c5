package whetstone.internal.jobs.recipe;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Stream;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.dataset.Location;
import whetstone.internal.curation.dataset.OwnedFolder;
import whetstone.internal.curation.dataset.Step;
import whetstone.internal.curation.dataset.StorageException;
import whetstone.internal.jobs.Console;

/**
 * The {@code step.json} that, written last, marks a step whose output is not a dataset as finished.
 */
final class Receipt {
  private static final String FILE = "step.json";
  private static final int FORMAT_VERSION = 1;

  private Receipt() {}

  interface Work {
    ObjectNode results() throws IOException;
  }

  /**
   * The step's results: stored ones if it is finished and {@code outputs} are there, or else new
   * ones.
   *
   * @param outputs what it writes in {@code folder}, which is deleted before it runs again
   */
  static JsonNode obtain(
      Console console, Location folder, Step step, List<String> outputs, Work work) {
    return obtain(console, folder, step, outputs, List.of(), work);
  }

  /** The same for work that can resume, and so decides itself what is kept of its {@code logs}. */
  static JsonNode obtain(
      Console console,
      Location folder,
      Step step,
      List<String> outputs,
      List<String> logs,
      Work work) {
    OwnedFolder.claim(folder, step.name());
    Location file = folder.resolve(FILE);
    try {
      JsonNode stored = file.exists() ? Json.parse(file.read()) : Json.object();
      if (stored.path("key").asText().equals(step.key())
          && Stream.concat(outputs.stream(), logs.stream())
              .allMatch(name -> folder.resolve(name).exists())) {
        console.note(folder + ": up to date");
        return stored.path("results");
      }
      withdraw(folder, outputs);
      long start = System.nanoTime();
      ObjectNode results = work.results();
      ObjectNode receipt =
          Json.object()
              .put("format_version", FORMAT_VERSION)
              .put("step", step.name())
              .put("key", step.key());
      receipt.set("settings", step.settings());
      receipt.set("inputs", Json.tree(step.inputs()));
      file.publish(receipt.set("results", results).toPrettyString() + "\n");
      console.note(folder + ": done in " + Console.clock((System.nanoTime() - start) / 1e9));
      return results;
    } catch (JsonProcessingException e) {
      throw new InputException(file + " is damaged. Delete it to redo its step.", e);
    } catch (IOException e) {
      throw StorageException.of(folder, e);
    } catch (UncheckedIOException e) {
      throw e instanceof StorageException ? e : StorageException.of(folder, e.getCause());
    }
  }

  /** Makes the step unfinished, and deletes its outputs. */
  static void withdraw(Location folder, List<String> outputs) {
    folder.resolve(FILE).delete();
    outputs.forEach(name -> folder.resolve(name).delete());
  }
}
