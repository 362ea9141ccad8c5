package whetstone.internal.jobs.spark.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.core.Console;
import whetstone.internal.model.GenerationRequest;
import whetstone.internal.model.SamplingParams;
import whetstone.internal.model.files.AdapterFiles;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.train.SaveFormat;
import whetstone.internal.model.train.TrainableModel;
import whetstone.internal.model.train.TrainingEngine;
import whetstone.internal.storage.fs.Location;

class ModelFolderTest {
  private static final Path MODELS =
      Path.of("../model/src/test/resources/models").toAbsolutePath().normalize();
  private static final Console QUIET =
      new Console(new PrintStream(OutputStream.nullOutputStream()));

  @TempDir Path folder;

  /** Local files behind a scheme that only Hadoop can open. */
  public static final class Far extends RawLocalFileSystem {
    @Override
    public String getScheme() {
      return "far";
    }

    @Override
    public URI getUri() {
      return URI.create("far://bucket");
    }

    @Override
    public FileStatus getFileStatus(org.apache.hadoop.fs.Path path) throws IOException {
      File file = pathToFile(path);
      if (!file.exists()) {
        throw new FileNotFoundException(path.toString());
      }
      return new FileStatus(file.length(), file.isDirectory(), 1, 1, 0, path);
    }
  }

  private Path copy(String family) {
    Location.of(MODELS.resolve(family).toString()).copyTo(Location.of(folder + "/" + family));
    return folder.resolve(family);
  }

  @Test
  void aModelOnAnotherFileSystemIsTheSameModel() throws IOException {
    Path local = copy("qwen3");
    Files.writeString(local.resolve("optimizer.pt"), "large, and of no use");
    ModelHandle far = ModelHandle.open("far://bucket" + local, EngineSettings.DEFAULT, QUIET);
    assertThat(far.address()).isEqualTo("far://bucket" + local);
    assertThat(far.fingerprint()).isEqualTo(ModelFiles.open(local.toString()).fingerprint());
    assertThat(far.files().localPath()).isNotEqualTo(local).isDirectoryNotContaining("glob:**.pt");
    List<GenerationRequest> asked =
        List.of(
            new GenerationRequest(List.of(Map.of("role", "user", "content", "2+2")), List.of(0L)));
    SamplingParams greedy = new SamplingParams(4, 0, 1);
    String text = far.policy().generate(asked, greedy).get(0).join().get(0).text();
    try (TrainableModel decoder = far.trainable()) {
      assertThat(decoder.generate(asked, greedy).get(0).get(0).text()).isEqualTo(text);
    }
  }

  @Test
  void soIsAnAdapterWithItsBase() throws IOException {
    Path base = copy("llama");
    Path adapter = folder.resolve("adapter");
    try (TrainableModel model = new TrainableModel(ModelFiles.open(base.toString()))) {
      new TrainingEngine(model, new TrainingEngine.Options(0, 0, 1, 2, 2, false, 0), note -> {})
          .close();
      model.save(adapter, SaveFormat.ADAPTER, "far://bucket" + base);
    }
    ModelHandle far = ModelHandle.open("far://bucket" + adapter, EngineSettings.DEFAULT, QUIET);
    assertThat(far.withoutAdapter().address()).isEqualTo("far://bucket" + base);
    assertThat(far.fingerprint())
        .isEqualTo(ModelFiles.open(base.toString()).with(AdapterFiles.open(adapter)).fingerprint())
        .isNotEqualTo(far.withoutAdapter().fingerprint());
  }

  @Test
  void soIsAnEncoder() {
    ModelHandle far = ModelHandle.encoder("far://bucket" + MODELS.resolve("bert"), QUIET);
    assertThat(far.fingerprint())
        .isEqualTo(ModelHandle.encoder(MODELS.resolve("bert").toString(), QUIET).fingerprint());
    assertThat(far.embed(List.of("one", "two"))).hasSize(2);
  }

  @Test
  void aRefusalNamesTheFolderAndNotItsCopy() throws IOException {
    Files.delete(copy("llama").resolve("tokenizer.json"));
    String far = "far://bucket" + folder + "/llama";
    assertThatThrownBy(() -> ModelHandle.open(far, EngineSettings.DEFAULT, QUIET))
        .hasMessageStartingWith(far + " has no tokenizer.json");
    assertThatThrownBy(() -> ModelHandle.open(far + "s", EngineSettings.DEFAULT, QUIET))
        .hasMessageStartingWith(far + "s does not exist");
  }

  @Test
  void aModelThatChangesAfterItWasOpenedIsRefused() throws IOException {
    Path local = copy("llama");
    ModelHandle opened = ModelHandle.open(local.toString(), EngineSettings.DEFAULT, QUIET);
    assertThat(opened.files().localPath()).isEqualTo(local);
    Files.writeString(local.resolve("config.json"), " ", StandardOpenOption.APPEND);
    assertThatThrownBy(opened::trainable).hasMessageStartingWith(local + " has changed");
  }

  @Test
  void aProcessKeepsTheTwoCopiesThatItUsedLast() {
    ModelCache copies = new ModelCache();
    List<String> fetched = new ArrayList<>();
    List<Path> folders = new ArrayList<>();
    for (String name : List.of("first", "strong", "second", "strong", "third", "strong")) {
      folders.add(
          copies.get(
              name,
              copy -> {
                fetched.add(name);
                return name;
              }));
    }
    assertThat(fetched).containsExactly("first", "strong", "second", "third");
    assertThat(folders.stream().map(Files::exists))
        .containsExactly(false, true, false, true, true, true);
  }

  @Test
  void aCopyThatFailsLeavesNothing() {
    List<Path> begun = new ArrayList<>();
    ModelCache copies = new ModelCache();
    assertThatThrownBy(
            () ->
                copies.get(
                    "one",
                    copy -> {
                      begun.add(copy);
                      throw new IllegalStateException("cut off");
                    }))
        .hasMessage("cut off");
    assertThat(begun.get(0)).doesNotExist();
    assertThat(copies.has("one")).isFalse();
  }
}
