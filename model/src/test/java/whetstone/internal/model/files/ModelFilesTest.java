package whetstone.internal.model.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import whetstone.internal.model.Fixtures;
import whetstone.internal.model.ModelException;

class ModelFilesTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{'model_type': 'gpt2', 'architectures': ['GPT2LMHeadModel']} | GPT2LMHeadModel",
        "{'architectures': ['Qwen2ForSequenceClassification']} | Qwen2ForSequenceClassification",
        "{'rope_scaling': {'type': 'longrope'}} | longrope",
        "{'layer_types': ['chunked_attention']} | chunked_attention",
        "{'partial_rotary_factor': 0.5} | part of each head",
        "{'hidden_size': 64} | config.json calls for",
        "{'num_hidden_layers': 3} | has no weight model.layers.2"
      })
  void refusesWhatItWouldComputeWrongly(String change, String message) throws IOException {
    Path config = Fixtures.copy("qwen2", folder).resolve("config.json");
    Files.writeString(
        config,
        ModelFiles.read(config)
            .setAll((ObjectNode) ModelFiles.JSON.readTree(change.replace('\'', '"')))
            .toString());
    assertThatThrownBy(() -> ModelFiles.open(folder.toString()))
        .isInstanceOf(ModelException.class)
        .hasMessageContaining(message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{'use_dora': true} | use_dora",
        "{'modules_to_save': ['lm_head']} | modules_to_save",
        "{'peft_type': 'IA3'} | IA3",
        "{'r': 3} | calls for",
        "{'base_model_name_or_path': 'src/none'} | is an adapter for src/none",
        "{'base_model_name_or_path': 'src/test/resources/models/qwen3'} | calls for"
      })
  void refusesAnAdapterThatItWouldApplyWrongly(String change, String message) throws IOException {
    Architecture model = Fixtures.files("qwen2").architecture();
    AdapterFiles.write(
        folder,
        Fixtures.folder("qwen2").toString(),
        model,
        2,
        2,
        (name, out) ->
            out.write(
                ByteBuffer.allocate(4 * (int) Safetensors.elements(model.adapter(2).get(name)))));
    assertThat(ModelFiles.open(folder.toString()).adapter().rank()).isEqualTo(2);
    Path config = folder.resolve(AdapterFiles.CONFIG);
    Files.writeString(
        config,
        ModelFiles.read(config)
            .setAll((ObjectNode) ModelFiles.JSON.readTree(change.replace('\'', '"')))
            .toString());
    assertThatThrownBy(() -> ModelFiles.open(folder.toString()))
        .isInstanceOf(ModelException.class)
        .hasMessageContaining(message);
  }

  @Test
  void refusesWeightsThatAreCutShort() throws IOException {
    Path weights = Fixtures.copy("qwen2", folder).resolve("model.safetensors");
    Files.write(
        weights, Arrays.copyOf(Files.readAllBytes(weights), (int) Files.size(weights) - 10));
    assertThatThrownBy(() -> ModelFiles.open(folder.toString())).hasMessageContaining("cut short");
  }

  @Test
  void theFingerprintFollowsTheWeights() throws IOException {
    List<String> fingerprints = new ArrayList<>();
    for (int seed : new int[] {1, 1, 2}) {
      Path model = folder.resolve("model" + fingerprints.size());
      new ScratchModel(1, 8, 8, 2, 16).write(model, seed);
      fingerprints.add(ModelFiles.open(model.toString()).fingerprint());
    }
    assertThat(fingerprints.get(0))
        .isEqualTo(fingerprints.get(1))
        .isNotEqualTo(fingerprints.get(2));
  }
}
