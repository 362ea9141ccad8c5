package whetstone.internal.model.generate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.files.ScratchModel;
import whetstone.internal.model.train.TrainableModel;

/** Tasks reach the engine in any order, so a row must not feel the others. */
class InvarianceTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({"32, 24, 4", "192, 576, 3"})
  void aPromptHasTheSameLogitsInAnyBatch(int hidden, int intermediate, int heads)
      throws IOException {
    new ScratchModel(2, hidden, intermediate, heads, 256).write(folder, 1);
    Random random = new Random(hidden);
    try (TrainableModel decoder = new TrainableModel(ModelFiles.open(folder.toString()))) {
      int[] prompt = random.ints(37, 0, 90).toArray();
      float[] decodes = lastRow(decoder, List.of(prompt));
      for (int others : new int[] {1, 6, 300}) {
        List<int[]> prompts = new ArrayList<>();
        IntStream.range(0, others)
            .forEach(
                other ->
                    prompts.add(
                        random.ints(other == 0 ? 150 : 1 + random.nextInt(4), 0, 90).toArray()));
        prompts.add(prompt);
        assertThat(lastRow(decoder, prompts))
            .as("beside %d others", others)
            .containsExactly(decodes, within(1e-4f));
      }
    }
  }

  private static float[] lastRow(TrainableModel decoder, List<int[]> prompts) {
    try (Logits logits = new Logits(decoder.forInference())) {
      logits.afterPrompts(prompts);
      float[] all = logits.after(5);
      return Arrays.copyOfRange(all, all.length - decoder.architecture().vocabulary(), all.length);
    }
  }
}
