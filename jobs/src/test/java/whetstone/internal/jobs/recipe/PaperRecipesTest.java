package whetstone.internal.jobs.recipe;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.storage.fs.Location;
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

  private <T> List<T> steps(String name, Class<T> type) throws IOException {
    return read(name).nodes.stream()
        .map(Recipe.Node::step)
        .filter(type::isInstance)
        .map(type::cast)
        .toList();
  }

  @Test
  void driveGoesFromEightRolloutsToSixtyFourOnEverFewerProblems() throws IOException {
    List<GrpoStep> stages = steps("drive", GrpoStep.class);
    assertThat(stages).map(stage -> stage.settings().rollouts()).containsExactly(8, 64);
    assertThat(stages.get(1).settings().phases())
        .endsWith(new GrpoSettings.Phase(50, 32), new GrpoSettings.Phase(25, 32));
    assertThat(Iterables.getLast(steps("drive", EstimateStep.class)).job().rollouts())
        .isEqualTo(64);
  }

  @Test
  void limrProbesForTwentyOneEpochs() throws IOException {
    GrpoSettings probe = steps("limr", ProbeStep.class).get(0).training(8523);
    assertThat(probe.steps()).isEqualTo(175);
    assertThat(probe.sampling().temperature()).isEqualTo(1.2);
  }

  @Test
  void theOthersAreRead() throws IOException {
    assertThat(steps("rulereasoner", GrpoStep.class).get(0).settings().rollouts()).isEqualTo(64);
    assertThat(steps("tulu3", IngestStep.class).get(0).inputs()).hasSize(2);
    assertThat(steps("deepmath", ModelStep.class)).isEmpty();
  }
}
