package whetstone.internal.storage.dataset;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.core.ChatMessage;
import whetstone.internal.core.Drop;
import whetstone.internal.core.Estimate;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.core.Origin;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;
import whetstone.internal.storage.fs.Location;

class DatasetTest {
  private static final StepSpec STEP = new StepSpec("test", 1, Json.object());

  @TempDir Path temporary;

  private Location folder() {
    return Location.of(temporary.resolve("a: 100% [odd] name").toString());
  }

  private static List<Row> rows(int count) {
    Random random = new Random(7);
    List<Row> rows = new ArrayList<>();
    for (int index = 0; index < count; index++) {
      List<ChatMessage> prompt =
          List.of(
              new ChatMessage("system", "Be brief."),
              ChatMessage.user("还剩 😀 " + random.nextLong()));
      Problem problem =
          new Problem(
              "id" + index,
              new Origin(0, index + 1),
              "s",
              "d" + index % 2,
              prompt,
              index % 2 == 0 ? null : "",
              "math",
              "007",
              null,
              "{}",
              null,
              null);
      if (index % 3 == 0) {
        problem =
            problem
                .withEstimate(
                    index % 2 == 0
                        ? new Estimate("p", 0, 0, 0, 8, null, null, null)
                        : new Estimate("p", 8, 1, 2, 0, 0.125, random.nextDouble(), 0.5))
                .withScore(random.nextDouble());
      }
      rows.add(new Row(problem, index % 5 == 0 ? new Drop("leak", "{\"item\":1}") : null));
    }
    return rows;
  }

  private Dataset write(List<Row> rows, int rowsInTask) throws IOException {
    Dataset.begin(folder(), STEP);
    List<WriteTaskResult> parts = new ArrayList<>();
    for (List<Row> task : Lists.partition(rows, rowsInTask)) {
      parts.add(new ShardWriter(folder(), parts.size(), 0).write(task.iterator()));
    }
    Dataset.commit(folder(), STEP, parts, Json.object());
    return Dataset.open(folder());
  }

  @Test
  void everyFieldComesBackThroughParquetAndArrow() throws IOException {
    List<Row> rows = rows(3000);
    List<Problem> kept = rows.stream().filter(row -> row.drop() == null).map(Row::problem).toList();
    Dataset dataset = write(rows, 1700);
    assertThat(dataset.problems()).containsExactlyElementsOf(kept);
    assertThat(dataset.rowsOf(dataset.manifest().droppedShards()))
        .containsExactlyElementsOf(rows.stream().filter(row -> row.drop() != null).toList());
    assertThat(
            dataset.slices(500).stream()
                .flatMap(slice -> Lists.newArrayList(slice.rows()).stream())
                .map(Row::problem))
        .containsExactlyElementsOf(kept);
    try (ArrowTable table = new ArrowTable(dataset)) {
      assertThat(IntStream.range(0, table.size()).mapToObj(table::get))
          .containsExactlyElementsOf(kept);
    }
  }

  @Test
  void theFingerprintFollowsTheRowsAndNotThePartitioning() throws IOException {
    assertThat(write(rows(40), 7).fingerprint())
        .isEqualTo(write(rows(40), 40).fingerprint())
        .isNotEqualTo(write(rows(41), 40).fingerprint());
  }

  @Test
  void aFailedAttemptsFilesGoAndTheUsersStay() throws IOException {
    Dataset.begin(folder(), STEP);
    folder().resolve("data/notes.txt").write("mine");
    new ShardWriter(folder(), 0, 0).write(rows(9).iterator());
    assertThatThrownBy(() -> Dataset.open(folder())).hasMessageContaining("not a finished dataset");
    Dataset.commit(
        folder(),
        STEP,
        List.of(new ShardWriter(folder(), 0, 1).write(rows(9).iterator())),
        Json.object());
    assertThat(folder().resolve("data").children())
        .containsExactly("notes.txt", "part-00000-0000-a1.parquet");
  }

  @Test
  void aDamagedShardIsNamed() throws IOException {
    Dataset dataset = write(rows(9), 9);
    String shard = dataset.manifest().shards().get(0).path();
    folder().resolve(shard).write("PAR1");
    assertThatThrownBy(() -> Iterables.size(dataset.problems()))
        .isInstanceOf(InputException.class)
        .hasMessageContaining(shard);
  }

  @Test
  void aNewerFormatIsRefused() throws IOException {
    write(rows(9), 9);
    folder().resolve("manifest.json").write("{\"format_version\": 2}");
    assertThatThrownBy(() -> Dataset.open(folder())).hasMessageContaining("Upgrade Whetstone");
  }

  /** The folder was written by the first release, and must never be written again. */
  @Test
  void formatOneStillOpens() {
    Dataset dataset = Dataset.open(Location.of("src/test/resources/format-1"));
    assertThat(dataset.problems())
        .singleElement()
        .satisfies(
            problem -> {
              assertThat(
                      List.of(
                          problem.text(), problem.answer(), problem.solution(), problem.metadata()))
                  .containsExactly("2+3", "5", "So\n#### 5", "{\"level\":1}");
              assertThat(List.of(problem.estimate().rollouts(), problem.estimate().passes()))
                  .containsExactly(8, 0);
              assertThat(problem.score()).isCloseTo(1 - 0.5 / 9, within(1e-9));
            });
    assertThat(dataset.rowsOf(dataset.manifest().droppedShards()))
        .map(row -> row.drop().reason())
        .containsExactly("below_cut");
  }

  /** Users' stored ids and seeded splits depend on these two values. */
  @Test
  void hashesNeverChange() {
    assertThat(Problem.id(List.of(ChatMessage.user("2+3")), "math", "5"))
        .isEqualTo("fbf23de0ddd7ef81449987865eb543c9");
    assertThat(Hashes.seed(1, "split")).isEqualTo(-1461880066505516680L);
  }
}
