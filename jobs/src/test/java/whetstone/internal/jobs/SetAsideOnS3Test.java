package whetstone.internal.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.training.SetAside;

/** An object store has no folders and no rename, so a move there is a copy of each file. */
class SetAsideOnS3Test {
  @Test
  void weightsAreSetAsideAndBroughtBack() throws IOException, InterruptedException {
    Location stage = S3Server.bucket().resolve("stage");
    List<String> files =
        List.of(
            "checkpoint/model.safetensors",
            "extend/step-3/state.json",
            "metrics.jsonl",
            "step.json");
    files.forEach(name -> stage.resolve(name).write(name));

    Location place = SetAside.clear(stage, note -> {}).orElseThrow();
    assertThat(files).noneMatch(name -> stage.resolve(name).exists());
    assertThat(SetAside.hasWeights(stage)).isFalse();
    assertThat(files).allMatch(name -> place.resolve(name).read().equals(name));

    SetAside.restore(place, stage);
    assertThat(files).allMatch(name -> stage.resolve(name).read().equals(name));
    assertThat(SetAside.in(stage)).noneMatch(SetAside::hasWeights);
  }
}
