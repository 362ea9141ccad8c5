package whetstone.internal.model.embed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Lists;
import java.util.Iterator;
import java.util.List;
import org.junit.jupiter.api.Test;
import whetstone.internal.model.Fixtures;
import whetstone.internal.model.ModelException;
import whetstone.internal.model.files.EncoderFiles;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.generate.Engine;

/** The sentence encoder against transformers. */
class EncoderTest {
  @Test
  void embeddingsMatchInAPaddedBatchAndPastTheLengthLimit() {
    String model = Fixtures.folder("bert").toString();
    JsonNode expected = ModelFiles.read(Fixtures.folder("bert").resolve("expected.json"));
    List<float[]> vectors =
        Engine.embed(
            () -> EncoderFiles.open(model),
            EncoderFiles.open(model, (file, bytes, total) -> {}).fingerprint(),
            Lists.newArrayList(expected.fieldNames()));
    Iterator<JsonNode> reference = expected.elements();
    assertThat(vectors)
        .hasSize(3)
        .allSatisfy(
            vector ->
                assertThat(vector)
                    .containsExactly(
                        ModelFiles.JSON.convertValue(reference.next(), float[].class),
                        within(1e-5f)));
  }

  @Test
  void aDecoderIsRefused() {
    assertThatThrownBy(
            () ->
                EncoderFiles.open(Fixtures.folder("llama").toString(), (file, bytes, total) -> {}))
        .isInstanceOf(ModelException.class)
        .hasMessageContaining("plain BERT");
  }
}
