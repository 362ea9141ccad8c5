package whetstone.internal.jobs;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import whetstone.internal.core.ChatMessage;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Json;
import whetstone.internal.core.Origin;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;
import whetstone.internal.sampling.stats.Posterior;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.ShardWriter;
import whetstone.internal.storage.dataset.StepSpec;
import whetstone.internal.storage.dataset.WriteTaskResult;
import whetstone.internal.storage.fs.Location;

/**
 * Made-up problems with pass rates and a history. Problem n has the answer n and n % 9 passes in 8
 * rollouts; every fourth is of the domain code, and the rest of math.
 */
final class Measured {
  private Measured() {}

  static Path dataset(Path folder, int rows, int shards) throws IOException {
    Location out = Location.of(folder.toString());
    StepSpec step = new StepSpec("estimate", 1, Json.object());
    Dataset.begin(out, step);
    List<WriteTaskResult> parts = new ArrayList<>();
    for (int shard = 0; shard < shards; shard++) {
      IntStream numbers = IntStream.range(rows * shard / shards, rows * (shard + 1) / shards);
      parts.add(new ShardWriter(out, shard, 0).write(numbers.mapToObj(Measured::row).iterator()));
    }
    Dataset.commit(out, step, parts, Json.object());
    return folder;
  }

  /** Three epochs for each of the numbers below {@code ids}, which the field {@code number} has. */
  static Path history(Path file, int ids) throws IOException {
    Random random = new Random(1);
    Stream<String> lines =
        IntStream.range(0, 3 * ids)
            .mapToObj(line -> line % ids + "," + line / ids + "," + random.nextInt(8) / 7.0);
    Iterable<String> table = Stream.concat(Stream.of("id,epoch,reward"), lines)::iterator;
    return Files.write(file, table);
  }

  private static Row row(int number) {
    return Row.kept(
        new Problem(
            Hashes.hex(number),
            new Origin(0, number + 1),
            "made-up",
            number % 4 == 0 ? "code" : "math",
            List.of(new ChatMessage("user", "Problem " + number)),
            null,
            "math",
            Integer.toString(number),
            null,
            Json.object().put("number", number).put("pair", number / 2).toString(),
            new Posterior(number % 9, 8).estimate("policy", 0, 0),
            null));
  }
}
