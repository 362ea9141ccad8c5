package whetstone.internal.jobs;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import whetstone.internal.core.ChatMessage;
import whetstone.internal.core.Drop;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Json;
import whetstone.internal.core.Origin;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.ShardWriter;
import whetstone.internal.storage.dataset.StepSpec;
import whetstone.internal.storage.fs.Location;

/** Writes results that a real run would take too long to give, for the report's browser tests. */
final class MadeUpResults {
  /** The page spends six bytes on each of these, so a few hundred leaks are too many for it. */
  private static final String BULK = (" " + "<".repeat(20)).repeat(40);

  private MadeUpResults() {}

  /**
   * Gives a copy of {@link ReportedRun}'s run 300 warnings, a gain of 20 points, and a first stage
   * of 994 steps. The pass rate of step n is n / 1000.
   */
  static Path lengthen(Path run) throws IOException {
    List<String> first = new ArrayList<>();
    for (int step = 0; step <= 994; step++) {
      ObjectNode line = step == 0 ? Json.object().put("step", 0) : logged(step);
      if (step % 100 == 0) {
        line.putObject("held_out").put("pass_at_1", step / 2000.0);
      }
      first.add(line.toString());
    }
    Files.write(run.resolve("stages/first/metrics.jsonl"), first);
    Files.write(
        run.resolve("stages/second/metrics.jsonl"),
        IntStream.rangeClosed(1, 6).mapToObj(step -> logged(step).toString()).toList());
    ObjectNode summary = (ObjectNode) Outcome.parse(Files.readString(run.resolve("summary.json")));
    ArrayNode warnings = summary.putArray("warnings");
    IntStream.range(0, 300).forEach(n -> warnings.add("Warning " + n + " " + ReportedRun.IMAGE));
    ObjectNode details = summary.withObject("/eval/details");
    details
        .putObject("before")
        .put("problems", 100)
        .put("rollouts", 400)
        .put("pass_at_1", 0.3)
        .put("standard_error", 0.03);
    details
        .putObject("after")
        .put("problems", 100)
        .put("rollouts", 400)
        .put("pass_at_1", 0.5)
        .put("standard_error", 0.04);
    Files.writeString(run.resolve("summary.json"), summary.toString());
    return run;
  }

  private static ObjectNode logged(int step) {
    return Json.object().put("step", step).put("pass_rate", step / 1000.0);
  }

  /**
   * Writes a decontam step that dropped 900 rows. One is reworded, and every seventh has a café.
   */
  static Path leaks(Path out) throws IOException {
    List<Row> rows = new ArrayList<>();
    rows.add(
        leak(
            0,
            "Each hour a ferry crosses the strait.",
            "reworded",
            0.83,
            "One ferry crosses the sound hourly."));
    for (int n = 1; n < 900; n++) {
      String text =
          "Shop %d is a %s that sells cups.".formatted(n, n % 7 == 0 ? "café" : "stall") + BULK;
      rows.add(leak(n, text, "leak", 0.9, text));
    }
    ObjectNode findings = Json.object();
    findings.withObject("/benchmarks/quiz").put("items", 1000).put("leaked", 900).put("share", 0.9);
    Location folder = Location.of(out.toString());
    StepSpec step = new StepSpec("decontam", 1, Json.object());
    Dataset.begin(folder, step);
    Dataset.commit(
        folder, step, List.of(new ShardWriter(folder, 0, 0).write(rows.iterator())), findings);
    return out;
  }

  private static Row leak(int number, String text, String reason, double score, String item) {
    Problem problem =
        new Problem(
            Hashes.hex(number),
            new Origin(0, number + 1),
            "shops",
            "shops",
            List.of(ChatMessage.user(text)),
            null,
            "math",
            "1",
            null,
            "{}",
            null,
            null);
    ObjectNode evidence =
        Json.object()
            .put("benchmark", "quiz")
            .put("item", number + 1)
            .put("score", score)
            .put("item_text", item);
    return new Row(problem, new Drop(reason, evidence));
  }
}
