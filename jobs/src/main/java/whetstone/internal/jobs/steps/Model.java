package whetstone.internal.jobs.steps;

import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import whetstone.internal.curation.Progress;
import whetstone.internal.curation.dataset.Location;
import whetstone.internal.jobs.Console;
import whetstone.internal.model.ModelFiles;
import whetstone.internal.model.Tokenizer;

/**
 * A model that has been checked to run.
 *
 * @param address an absolute folder or a hub name, which executors open for themselves
 */
public record Model(String address, String fingerprint) implements Serializable {
  /** Opens a folder or hub name, downloading it if need be. */
  public static Model open(String name, Console console) {
    Map<String, Progress> downloads = new HashMap<>();
    ModelFiles files;
    try {
      files =
          ModelFiles.open(
              name,
              (file, bytes, total) -> {
                if (!downloads.containsKey(file)) {
                  downloads.values().forEach(Progress::close);
                }
                downloads
                    .computeIfAbsent(
                        file, first -> console.progress(name + "/" + file, total, "bytes"))
                    .reached(bytes, "");
              });
    } finally {
      downloads.values().forEach(Progress::close);
    }
    try (Tokenizer tokenizer = new Tokenizer(files)) {
      tokenizer.prompt(List.of(Map.of("role", "user", "content", "Does the chat template work?")));
    }
    return new Model(
        Files.isDirectory(Path.of(name)) ? Location.of(name).address() : name, files.fingerprint());
  }
}
