package whetstone.internal.jobs.recipe;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.training.GrpoSettings;

/** Reads each recipe at full size, with the paths that its header asks for. No model is opened. */
class PaperRecipesTest {
  @TempDir Path folder;

  private Recipe read(String name) throws IOException {
    Path file = Path.of("../conf", name + ".conf");
    Path data = Files.writeString(folder.resolve("data.jsonl"), "");
    List<String> paths =
        Pattern.compile("--set (\\S+\\.path=)")
            .matcher(Files.readString(file))
            .results()
            .map(key -> key.group(1) + data)
            .toList();
    return new Recipe(RecipeFile.read(file, paths), Location.of(folder.resolve("run").toString()));
  }

  @Test
  void driveGoesFromEightRolloutsToSixtyFourOnEverFewerProblems() throws IOException {
    List<Stage> stages = read("drive").stages;
    assertThat(stages).map(stage -> stage.training().rollouts()).containsExactly(8, 64);
    assertThat(stages.get(1).training().phases())
        .endsWith(new GrpoSettings.Phase(50, 32), new GrpoSettings.Phase(25, 32));
    assertThat(stages.get(1).narrowings().get(1).again().rollouts()).isEqualTo(64);
  }

  @Test
  void limrProbesForTwentyOneEpochs() throws IOException {
    GrpoSettings probe = read("limr").stages.get(0).probe().training(8523);
    assertThat(probe.steps()).isEqualTo(175);
    assertThat(probe.sampling().temperature()).isEqualTo(1.2);
  }

  @Test
  void theOthersAreRead() throws IOException {
    assertThat(read("rulereasoner").stages.get(0).training().rollouts()).isEqualTo(64);
    assertThat(read("tulu3").sources).hasSize(2);
    assertThat(read("deepmath").hasModel()).isFalse();
  }
}
