package whetstone.internal.model.files;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import whetstone.internal.core.InputException;
import whetstone.internal.model.ModelException;
import whetstone.internal.storage.fs.StorageException;
import whetstone.internal.storage.hub.DownloadListener;
import whetstone.internal.storage.hub.HubModel;
import whetstone.internal.storage.hub.HubSettings;

/** Downloads the files that Whetstone needs of a model on the Hugging Face hub, and no others. */
public final class ModelDownloader {
  private final HubModel model;

  ModelDownloader(String name, HubSettings settings) {
    this.model = new HubModel(name, settings);
  }

  /**
   * Whether {@code model} is to be looked for on the hub. A path under a folder that exists is not,
   * even if it is mistyped.
   */
  public static boolean isName(String model) {
    return HubModel.isName(model) && !Files.isDirectory(Path.of(model).getName(0));
  }

  /**
   * The {@code config.json} of a hub model, from the cache or else from one request of at most five
   * seconds. It is empty if that fails or {@code model} is no hub name. Nothing is written.
   */
  public static Optional<ObjectNode> config(String model) {
    return isName(model)
        ? new ModelDownloader(model, HubSettings.OF_PROCESS).config()
        : Optional.empty();
  }

  Optional<ObjectNode> config() {
    try {
      byte[] bytes = model.peek(ModelFiles.CONFIG).orElse(new byte[0]);
      return ModelFiles.JSON.readTree(bytes) instanceof ObjectNode config
          ? Optional.of(config)
          : Optional.empty();
    } catch (IOException unreadable) {
      return Optional.empty();
    }
  }

  /**
   * The model's local folder, with whatever it lacked downloaded.
   *
   * @param check refuses a configuration that we cannot run
   * @param optional files that the model may lack
   */
  Path snapshot(Consumer<ObjectNode> check, List<String> optional, DownloadListener listener)
      throws IOException {
    try {
      String commit = model.commit(ModelFiles.CONFIG);
      // The configuration comes first, so that a model we cannot run costs no large download.
      check.accept(ModelFiles.read(require(commit, ModelFiles.CONFIG, listener)));
      require(commit, ModelFiles.TOKENIZER, listener);
      for (String path : optional) {
        model.fetchOptional(commit, path, listener);
      }
      if (!model.fetch(commit, ModelFiles.WEIGHTS, listener)) {
        if (!model.fetch(commit, ModelFiles.WEIGHT_INDEX, listener)) {
          throw model.explainAbsence(commit, ModelFiles.WEIGHTS);
        }
        for (String shard :
            ModelFiles.shardNames(model.folder(commit).resolve(ModelFiles.WEIGHT_INDEX))) {
          require(commit, shard, listener);
        }
      }
      return model.folder(commit);
    } catch (InputException | StorageException e) {
      // A name that cannot be fetched may be a mistyped folder, so it counts as wrong input.
      throw StorageException.isFullDisk(e)
          ? e
          : new ModelException(String.valueOf(e.getMessage()), requireNonNullElse(e.getCause(), e));
    }
  }

  private Path require(String commit, String path, DownloadListener listener) throws IOException {
    if (!model.fetch(commit, path, listener)) {
      throw model.explainAbsence(commit, path);
    }
    return model.folder(commit).resolve(path);
  }
}
