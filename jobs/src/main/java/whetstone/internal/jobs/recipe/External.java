package whetstone.internal.jobs.recipe;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.Hashes;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Settings;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Step;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.jobs.Console;
import whetstone.internal.jobs.export.RewardFile;
import whetstone.internal.jobs.steps.History;
import whetstone.internal.jobs.steps.Model;
import whetstone.internal.jobs.steps.TrainerFile;

/**
 * A stage that the user trains elsewhere. Its problems are exported once, and the run goes on when
 * it is given the model that they made.
 *
 * @param model the trained model; null until there is one
 */
record External(Settings settings, @Nullable String model, @Nullable History history) {
  private static final int VERSION = 1;
  private static final String FOLDER = "export";

  private static final String FILE = "train.parquet";

  static External of(Settings settings) {
    settings.allow("model", "history");
    if (settings.has("history") && !settings.has("model")) {
      throw settings.wrong("model", "is missing. Name the model whose training made the history.");
    }
    return new External(
        settings,
        settings.optionalText("model"),
        settings.has("history") ? History.of(settings) : null);
  }

  /**
   * Opens a model of the recipe. The server of one that an external stage has since trained has
   * usually given its GPUs to the successor, so that one is known by what the export recorded.
   */
  static Model open(String name, Recipe recipe, Location out, Console console) {
    for (Stage stage : recipe.stages) {
      Location receipt =
          out.resolve("stages/" + stage.name()).resolve(FOLDER).resolve(Receipt.FILE);
      if (stage.external() != null && stage.external().model != null && receipt.exists()) {
        JsonNode results = read(receipt).path("results");
        if (results.path("address_hash").asText().equals(Hashes.hex(name))
            && !Location.of(name).isFolder()) {
          return new Model(name, results.path("model").asText(), recipe.backend);
        }
      }
    }
    return Model.open(name, recipe.backend, console);
  }

  /**
   * Exports the problems, and returns what was trained on them; null if that is still to come.
   *
   * @param stage the stage's folder
   */
  Training.@Nullable Trained run(
      Recipe recipe,
      Console console,
      Summary summary,
      Location stage,
      Dataset problems,
      Model incoming) {
    Location folder = stage.resolve(FOLDER);
    JsonNode exported =
        export(console, folder, new TrainerFile(problems.problems(), recipe.scoring), incoming);
    RewardFile.write(folder, recipe.settings, stage.name(), problems);
    if (!exported.path("model").asText().equals(incoming.fingerprint())) {
      summary.warn(
          "The model that enters the stage %s has changed since its problems were exported."
              .formatted(stage.name()));
    }
    if (model == null) {
      summary.waitFor(stage.name(), folder.resolve(FILE), problems.size());
      return null;
    }
    Model trained = open(model, recipe, stage.parent().parent(), console);
    if (trained.fingerprint().equals(incoming.fingerprint())) {
      throw settings.wrong(
          "model",
          "cannot be told from the model that entered the stage. Name the trained one; a server must give it a name of its own.");
    }
    Location rewards = folder.resolve("imported-rewards.jsonl");
    if (history == null) {
      rewards.write("");
    } else {
      history.copy(problems, rewards);
    }
    return new Training.Trained(trained, problems, rewards);
  }

  /** Never replaces an export with other problems, since a training run may be under way on it. */
  private JsonNode export(Console console, Location folder, TrainerFile file, Model incoming) {
    String problems = file.fingerprint();
    Location receipt = folder.resolve(Receipt.FILE);
    if (!receipt.exists() && model != null) {
      throw settings.wrong(
          "model",
          "is given, but %s holds no export that it could have been trained on. Name the run folder that does with --out, or run without the model to export."
              .formatted(folder));
    }
    if (receipt.exists() && !read(receipt).at("/inputs/0").asText().equals(problems)) {
      throw new InputException(
          ("The stage's problems are no longer those exported to %s: a setting or an input has changed. "
                  + "Undo the change to go on from that export, or delete %s and run without external.model to export again.")
              .formatted(folder.resolve(FILE), receipt));
    }
    return Receipt.obtain(
        console,
        folder,
        new Step("export", VERSION, Json.object(), problems),
        // Once trained on, the file may have been moved away.
        model == null ? List.of(FILE) : List.of(),
        () -> {
          file.write(folder.resolve(FILE));
          return Json.object()
              .put("model", incoming.fingerprint())
              .put("address_hash", Hashes.hex(incoming.address()));
        });
  }

  private static JsonNode read(Location receipt) {
    return RunFolder.read(receipt, "Delete it to export again.");
  }
}
