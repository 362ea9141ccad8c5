package whetstone.internal.jobs.export;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Map;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Json;
import whetstone.internal.core.Problem;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.verify.Scoring;

/**
 * Writes the problems of an external stage as one Parquet file in verl's schema. TRL reads it too:
 * it takes {@code prompt}, and passes the other columns to the reward function.
 */
public record ExternalStageFile(Iterable<Problem> problems, Scoring scoring) {
  private static final MessageType SCHEMA =
      MessageTypeParser.parseMessageType(
          """
          message problem {
            required binary id (STRING);
            required binary data_source (STRING);
            required group prompt (LIST) {
              repeated group list {
                required group element { required binary role (STRING); required binary content (STRING); }
              }
            }
            required binary ability (STRING);
            required group reward_model { required binary style (STRING); required binary ground_truth (STRING); }
            required group extra_info { required int64 index; required binary id (STRING); required binary verifier (STRING); }
          }
          """);

  /** Changes with which problems there are and how they are posed, but not with their order. */
  public String fingerprint() {
    long sum = 0;
    for (Problem problem : problems) {
      // The id covers the verifier and the answer.
      long hash = Hashes.seed(problem.id());
      for (Map<String, String> message : scoring.messages(problem)) {
        hash = Hashes.seed(hash, message.getOrDefault("content", ""));
      }
      sum += hash;
    }
    return Long.toHexString(sum);
  }

  /** Streams the problems to the file. */
  public void write(Location file) {
    ParquetTable.write(file, SCHEMA, problems, this::row);
  }

  private JsonNode row(Problem problem, long index) {
    ObjectNode row =
        Json.object()
            .put("id", problem.id())
            .put("data_source", problem.source())
            .put("ability", problem.domain());
    row.putObject("reward_model").put("style", "rule").put("ground_truth", problem.answer());
    row.putObject("extra_info")
        .put("index", index)
        .put("id", problem.id())
        .put("verifier", problem.verifier());
    return row.set("prompt", Json.tree(scoring.messages(problem)));
  }
}
