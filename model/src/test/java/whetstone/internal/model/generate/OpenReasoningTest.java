package whetstone.internal.model.generate;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.model.Fixtures;
import whetstone.internal.model.GenerationRequest;
import whetstone.internal.model.Rollout;
import whetstone.internal.model.SamplingParams;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.files.Tokenizer;
import whetstone.internal.model.train.TrainableModel;

/** A chat template that opens the reasoning, so that the model writes no opening tag. */
class OpenReasoningTest {
  @TempDir Path folder;

  private ModelFiles endingPromptsWith(String ending) throws IOException {
    Path copy = Fixtures.copy("qwen2", Files.createTempDirectory(folder, "model"));
    Files.writeString(
        copy.resolve("chat_template.jinja"), "{{ messages[0].content }} A:" + ending + "{# end #}");
    return ModelFiles.open(copy.toString());
  }

  @Test
  void theScoredTextStartsWithTheTagAndTheTokensDoNot() throws IOException {
    try (TrainableModel model = new TrainableModel(endingPromptsWith("<think>\n"))) {
      GenerationRequest plain = Fixtures.request("hi", 1);
      GenerationRequest hinted = new GenerationRequest(plain.messages(), plain.seeds(), "So");
      List<List<Rollout>> made =
          model.generate(List.of(plain, hinted), new SamplingParams(6, 1, 1));
      Rollout rollout = made.get(0).get(0);
      assertThat(rollout.text()).isEqualTo("<think>" + model.tokenizer().decode(rollout.tokens()));
      assertThat(rollout.tokens()).hasSize(rollout.length()).hasSizeLessThanOrEqualTo(6);
      assertThat(made.get(1).get(0).text()).startsWith("<think>So");
    }
  }

  @Test
  void aTagThatIsClosedOrOnlyMentionedOpensNothing() throws IOException {
    for (String ending : List.of("", "<think>\n\n</think>\n\n")) {
      try (Tokenizer tokenizer = new Tokenizer(endingPromptsWith(ending))) {
        assertThat(tokenizer.render(Fixtures.request("Use <think>").messages()).opensReasoning())
            .isFalse();
        assertThat(tokenizer.decode(tokenizer.response("4"))).isEqualTo("4");
      }
    }
  }

  @Test
  void aWarmUpSolutionClosesTheReasoning() throws IOException {
    try (Tokenizer tokenizer = new Tokenizer(endingPromptsWith("<think>\n"))) {
      assertThat(tokenizer.decode(tokenizer.response("4"))).isEqualTo("</think>\n\n4");
      assertThat(tokenizer.decode(tokenizer.response("<think>\nso</think>4")))
          .isEqualTo("so</think>4");
    }
  }
}
