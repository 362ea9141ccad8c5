package whetstone.internal.training;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static whetstone.internal.training.Updates.EOS;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.core.Json;
import whetstone.internal.model.ModelException;
import whetstone.internal.model.train.TrainableModel;

class PolicyUpdaterTest {
  private static final int[] PROMPT = {5, 6};
  private static final Path STORED = Path.of("src/test/resources/learner-format-1");

  @TempDir Path folder;
  private int exports;

  private Path export(TrainableModel decoder) throws IOException {
    Path model = folder.resolve("model-" + exports++);
    decoder.save(model);
    return model.resolve("model.safetensors");
  }

  /** One step of a new model, which must move its weights if and only if {@code moves}. */
  private PolicyUpdater.Result step(Map<String, ?> keys, boolean moves, List<RolloutGroup> groups)
      throws IOException {
    try (TrainableModel decoder = Updates.decoder("qwen2");
        PolicyUpdater update = new PolicyUpdater(Updates.settings(keys), decoder, 0, note -> {})) {
      Path before = export(decoder);
      PolicyUpdater.Result result = update.apply(groups, 1);
      assertThat(Files.mismatch(before, export(decoder)) >= 0)
          .as("the weights moved")
          .isEqualTo(moves);
      result.metrics().forEach(value -> assertThat(value.asDouble()).isFinite());
      return result;
    }
  }

  private static RolloutGroup pair(int[] first, int[] second, double... rewards) {
    return Updates.group(PROMPT, List.of(first, second), List.of(rewards[0], rewards[1]));
  }

  private static RolloutGroup equal() {
    return pair(new int[] {7, EOS}, new int[] {8, 9, EOS}, 0.1, 0.1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"group", "batch", "none"})
  void aGroupOfOneOrOfEqualRewardsChangesNothing(String deviation) throws IOException {
    RolloutGroup alone = Updates.group(PROMPT, List.of(new int[] {7, EOS}), List.of(1.0));
    RolloutGroup undecided = Updates.group(PROMPT, List.of(), List.of());
    PolicyUpdater.Result result =
        step(
            Map.of("deviation", deviation, "weight-decay", 0.1, "mini-batches", 5),
            false,
            List.of(alone, equal(), undecided));
    assertThat(result.changed()).isFalse();
    assertThat(result.metrics().get("loss").asDouble()).isZero();
    assertThat(result.metrics().get("entropy").asDouble()).isPositive();
  }

  @Test
  void theEntropyOfGroupsWithNoSignalIsEstimatedFromAFew() throws IOException {
    List<RolloutGroup> groups =
        Stream.concat(
                Updates.batch(1).stream().filter(RolloutGroup::hasSignal),
                Collections.nCopies(20, equal()).stream())
            .toList();
    // With a bonus, every group is in the loss, so its entropy is exact.
    assertThat(step(Map.of(), true, groups).metrics().get("entropy").asDouble())
        .isCloseTo(
            step(Map.of("entropy-bonus", 0.1), true, groups).metrics().get("entropy").asDouble(),
            within(1e-5));
  }

  @Test
  void anEntropyBonusMovesTheWeightsButIsNotLearning() throws IOException {
    assertThat(step(Map.of("entropy-bonus", 0.1), true, List.of(equal())).changed()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"token", "sequence", "constant"})
  void aBatchOfTruncatedRolloutsHasAFiniteLoss(String averaging) throws IOException {
    // A prompt that fills the context leaves a rollout with no tokens at all.
    List<RolloutGroup> groups =
        List.of(
            pair(new int[] {7, 8}, new int[] {9, 9}, 0.5, 0), pair(new int[0], new int[0], 0, 0));
    assertThat(step(Map.of("averaging", averaging), true, groups).changed()).isTrue();
    JsonNode masked =
        step(Map.of("averaging", averaging, "mask-truncated", true, "kl", 0.1), false, groups)
            .metrics();
    assertThat(masked.get("loss").asDouble()).isZero();
    assertThat(masked.get("entropy").isNull()).isTrue();
  }

  @Test
  void eosIsTrainedOnThoughItIsThePadToken() throws IOException {
    // Only the rewarded rollout is in the loss, and it is nothing but EOS.
    PolicyUpdater.Result result =
        step(
            Map.of("mask-truncated", true),
            true,
            List.of(pair(new int[] {EOS}, new int[] {7}, 1, 0)));
    assertThat(result.metrics().get("loss").asDouble()).isCloseTo(-Math.sqrt(0.5), within(1e-5));
  }

  static Stream<Map<String, ?>> resumable() {
    return Stream.of(
        Map.of(),
        Map.of("kl", 0.5, "passes", 2),
        Map.of("kl", 0.5, "lora-rank", 2, "weight-decay", 0.1));
  }

  @ParameterizedTest
  @MethodSource("resumable")
  void aRestoredUpdateEndsInTheSameBits(Map<String, ?> keys) throws IOException {
    try (TrainableModel unbroken = Updates.decoder("qwen3");
        TrainableModel resumed = Updates.decoder("qwen3");
        PolicyUpdater first = new PolicyUpdater(Updates.settings(keys), unbroken, 0, note -> {});
        PolicyUpdater second = new PolicyUpdater(Updates.settings(keys), resumed, 0, note -> {})) {
      first.apply(Updates.batch(1), 1);
      first.apply(Updates.batch(2), 2);
      first.save(folder);
      second.restore(folder);
      // What generates the next batch.
      assertThat(export(resumed)).hasSameBinaryContentAs(export(unbroken));
      assertThat(second.apply(Updates.batch(3), 3)).isEqualTo(first.apply(Updates.batch(3), 3));
      assertThat(export(resumed)).hasSameBinaryContentAs(export(unbroken));
    }
  }

  /** The stored state is that of the first two steps of the record's case "lora". */
  @Test
  void aFormat1StateOpensAndANewerOneIsRefused() throws IOException {
    JsonNode expected = Json.MAPPER.readTree(Updates.RECORD.toFile()).at("/cases/lora/metrics/2");
    try (TrainableModel decoder = Updates.decoder("qwen2");
        PolicyUpdater update =
            new PolicyUpdater(
                Updates.settings(Map.of("lora-rank", 2, "learning-rate", 0.01, "temperature", 0.8)),
                decoder,
                0,
                note -> {})) {
      update.restore(STORED);
      assertThat(update.apply(Updates.batch(3), 3).metrics().get("gradient_norm").asDouble())
          .isCloseTo(expected.get("gradient_norm").asDouble(), within(1e-4));

      Files.writeString(folder.resolve("learner.json"), "{\"format_version\": 2}");
      assertThatThrownBy(() -> update.restore(folder))
          .isInstanceOf(ModelException.class)
          .hasMessageContaining("format version 2");
    }
  }
}
