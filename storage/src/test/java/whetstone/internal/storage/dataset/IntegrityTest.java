package whetstone.internal.storage.dataset;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import com.google.common.collect.Iterators;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.core.ChatMessage;
import whetstone.internal.core.Drop;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.core.Origin;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;
import whetstone.internal.storage.fs.Location;

class IntegrityTest {
  private static final StepSpec STEP =
      new StepSpec(
          "test", 1, Json.object().put("rate", 0.1f).put("seed", 1L << 60).put("cut", 1e-7), "in");

  @TempDir Path temporary;
  private Location folder;
  private Location manifest;
  private Dataset dataset;

  @BeforeEach
  void write() throws IOException {
    folder = Location.of(temporary.toString());
    manifest = folder.resolve("manifest.json");
    Dataset.begin(folder, STEP);
    List<WriteTaskResult> parts = new ArrayList<>();
    for (int task = 0; task < 2; task++) {
      Problem problem =
          new Problem(
              "id" + task,
              new Origin(0, task + 1),
              "s",
              "d",
              List.of(ChatMessage.user("1+1")),
              null,
              "math",
              "2",
              null,
              "{}",
              null,
              null);
      List<Row> rows = List.of(Row.kept(problem), new Row(problem, new Drop("leak", "{}")));
      parts.add(new ShardWriter(folder, task, 0).write(rows.iterator()));
    }
    dataset = Dataset.commit(folder, STEP, parts, Json.object().put("share", 1.0));
  }

  private void edit(Consumer<ObjectNode> change) throws IOException {
    ObjectNode json = (ObjectNode) Json.parse(manifest.read());
    change.accept(json);
    manifest.write(json.toString());
  }

  private void assertManifestRefused() {
    assertThatThrownBy(() -> Iterables.size(Dataset.open(folder).problems()))
        .isInstanceOf(InputException.class)
        .hasMessageContainingAll(manifest.toString(), "rerun the step");
  }

  private static Arguments change(String name, Consumer<ObjectNode> change) {
    return Arguments.of(name, change);
  }

  private static ObjectNode shard(ObjectNode json) {
    return (ObjectNode) json.at("/shards/0");
  }

  /** Those that show without a checksum. */
  static Stream<Arguments> contradictions() {
    return Stream.of(
        change("kept", json -> json.put("kept", 3)),
        change("read", json -> json.put("read", 3)),
        change("a domain", json -> json.withObjectProperty("domains").put("d", 1)),
        change("a reason", json -> json.withObjectProperty("reasons").putNull("leak")),
        change("a field less", json -> json.remove("key")),
        change("a null shard", json -> json.withArrayProperty("shards").addNull()),
        change(
            "a shard less",
            json -> json.put("kept", 1).put("read", 3).withArrayProperty("shards").remove(0)),
        change(
            "order",
            json ->
                json.withArrayProperty("shards").add(json.withArrayProperty("shards").remove(0))),
        change("a shard twice", json -> json.withArrayProperty("shards").set(1, shard(json))),
        change("a path outside", json -> shard(json).put("path", "data/../../x.parquet")),
        change(
            "a dropped shard as kept",
            json -> shard(json).setAll((ObjectNode) json.at("/dropped_shards/0"))),
        change(
            "a shard's rows",
            json -> {
              shard(json).put("rows", 2);
              json.put("kept", 3).put("read", 5).withObjectProperty("domains").put("d", 3);
            }));
  }

  static Stream<Arguments> forgeries() {
    return Stream.of(
        change("version", json -> json.put("format_version", 0)),
        change("step", json -> json.put("step", "select")),
        change("settings", json -> json.withObjectProperty("settings").put("rate", 0.2)),
        change(
            "a large seed",
            json -> json.withObjectProperty("settings").put("seed", (1L << 60) + 1)),
        change("inputs", json -> json.putArray("inputs")),
        change("key", json -> json.put("key", "0")),
        change("fingerprint", json -> json.put("fingerprint", "0")),
        change("totals", json -> json.withObjectProperty("totals").put("passes", 1)),
        change("findings", json -> json.remove("findings")),
        change("a shard's checksum", json -> shard(json).put("checksum", "0")),
        change("its own checksum", json -> json.put("checksum", "0")),
        change(
            "a shard less, with every count",
            json -> {
              json.put("kept", 1).put("read", 3).withArrayProperty("shards").remove(0);
              json.withObjectProperty("domains").put("d", 1);
            }));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource({"contradictions", "forgeries"})
  void anEditedManifestIsNamed(String name, Consumer<ObjectNode> change) throws IOException {
    edit(change);
    assertManifestRefused();
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("contradictions")
  void aManifestOfAnEarlierReleaseMustAddUp(String name, Consumer<ObjectNode> change)
      throws IOException {
    edit(json -> json.remove("checksum"));
    assertThat(Dataset.open(folder).problems()).hasSize(2);
    edit(change);
    assertManifestRefused();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "null", "[]", "{}", "{\"format_version\": 1, \"st"})
  void aTruncatedManifestIsNamed(String text) {
    manifest.write(text);
    assertManifestRefused();
  }

  @Test
  void reformattingAndUnknownFieldsAreHarmless() throws IOException {
    Map<?, ?> fields =
        Json.MAPPER.readValue(manifest.read().replaceFirst("\\{", "{\"note\": 1,"), Map.class);
    String sorted =
        Json.MAPPER
            .writer(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
            .writeValueAsString(fields);
    assertThat(sorted).contains("\"share\":1.0", "\"cut\":1.0E-7");
    manifest.write(
        "\uFEFF"
            + sorted
                .replace("\"share\":1.0", "\"share\":1")
                .replace("1.0E-7", "1e-07")
                .replace(",", ",\r\n\t"));
    assertThat(Dataset.finished(folder, STEP).orElseThrow().problems()).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({"data, true", "data, false", "dropped, true", "dropped, false"})
  void aRerunNamesADamagedShard(String side, boolean truncated) {
    Location shard = folder.resolve(side).resolve("part-00001-0000-a0.parquet");
    damage(shard, truncated);
    assertThatThrownBy(() -> Dataset.finished(folder, STEP))
        .isInstanceOf(InputException.class)
        .hasMessageContainingAll(shard.toString(), "delete " + manifest);
    assertThat(Dataset.finished(folder, new StepSpec("test", 2, Json.object()))).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aDamagedRolloutFileIsNamedAndPassedOver(boolean truncated) {
    RolloutPartition series = new RolloutStore(folder.resolve("rollouts")).begin(Json.object());
    series.publish(
        "t", List.of(StoredRollout.of("p", 0, "2", 1, new int[] {5}, "end", false)), List.of());
    List<Location> damaged = new ArrayList<>();
    RolloutStore.checkOwn(dataset, damaged::add);
    assertThat(series.rollouts("t", damaged::add)).toIterable().hasSize(1);
    assertThat(damaged).isEmpty();

    Location file = series.folder().resolve("rollouts").files(any -> true).get(0);
    damage(file, truncated);
    RolloutStore.checkOwn(dataset, damaged::add);
    assertThat(series.rollouts("t", damaged::add)).isExhausted();
    assertThat(damaged).containsExactly(file, file);
  }

  /** The altered byte is one that Parquet itself would not notice. */
  private static void damage(Location file, boolean truncated) {
    byte[] bytes = file.bytes();
    bytes[0] ^= truncated ? 0 : 1;
    file.write(truncated ? Arrays.copyOf(bytes, bytes.length - 1) : bytes);
  }

  @Test
  void aFailedTaskPublishesNoShard() {
    List<String> before = folder.resolve("data").children();
    Iterator<Row> failing =
        Iterators.concat(
            dataset.rowsOf(dataset.manifest().shards()).iterator(),
            Stream.<Row>generate(
                    () -> {
                      throw new IllegalStateException("lost");
                    })
                .iterator());
    assertThatThrownBy(() -> new ShardWriter(folder, 2, 0).write(failing)).hasMessage("lost");
    assertThat(folder.resolve("data").children()).isEqualTo(before);
  }
}
