package whetstone.internal.jobs.spark.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterators;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.core.ChatMessage;
import whetstone.internal.core.Drop;
import whetstone.internal.core.Json;
import whetstone.internal.core.Origin;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.verify.Verifiers;

/**
 * What an executor makes of the driver's paths. {@code .ci/cluster} tries the same on real ones.
 */
class SharingTest {
  @TempDir Path folder;

  private Location at(String name) {
    return Location.of(folder + "/" + name);
  }

  @Test
  void aCopyOfAnInputServesButNoOtherFileAtItsPath() throws IOException {
    Path file = Files.writeString(folder.resolve("corpus.jsonl"), "today's");
    ExecutorPrecondition precondition =
        ExecutorPrecondition.SameFile.of(at("corpus.jsonl"), at("corpus.jsonl").checksum());
    Files.setLastModifiedTime(file, FileTime.fromMillis(1000));
    precondition.check("Executor 1");
    Files.setLastModifiedTime(Files.writeString(file, "an old1"), FileTime.fromMillis(2000));
    assertThatThrownBy(() -> precondition.check("Executor 1"))
        .hasMessageContainingAll("Executor 1 has another " + file, "s3a://");
    Files.delete(file);
    assertThatThrownBy(() -> precondition.check("Executor 1"))
        .hasMessageContainingAll("Executor 1 cannot see " + file, "s3a://");
  }

  @Test
  void aBuiltInVerifierNeverStandsInForTheDriversPlugIn() {
    new ExecutorPrecondition.SameVerifiers(Verifiers.identities()).check("Executor 1");
    assertThatThrownBy(
            () ->
                new ExecutorPrecondition.SameVerifiers(Map.of("math", "OwnMath (version 1)"))
                    .check("Executor 1"))
        .hasMessageContainingAll("MathVerifier", "the driver has OwnMath", "--jars");
  }

  @Test
  void anAttemptThatOutlivesTheCommitTakesItsShardsBack() throws IOException {
    Location token = at(".writing");
    token.write("");
    ShardWriteJob tasks = new ShardWriteJob(Location.of(folder.toString()), token);
    Problem problem =
        new Problem(
            "id",
            new Origin(0, 1),
            "sums",
            "sums",
            List.of(new ChatMessage("user", "1+1")),
            null,
            "math",
            "2",
            null,
            "{}",
            null,
            null);
    List<Row> rows = List.of(Row.kept(problem), new Row(problem, new Drop("copy", Json.object())));
    tasks.attempt(0, 11, rows.iterator());
    Iterator<Row> slow =
        Iterators.transform(
            rows.iterator(),
            row -> {
              token.delete();
              return row;
            });
    assertThatThrownBy(() -> tasks.attempt(0, 1, slow)).hasMessageContaining("is gone");
    assertThat(at("data").children()).containsExactly("part-00000-0000-a11.parquet");
    assertThat(at("dropped").children()).containsExactly("part-00000-0000-a11.parquet");
  }
}
