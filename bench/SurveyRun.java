import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;
import whetstone.internal.core.Settings;
import whetstone.internal.curation.source.AnswerChecks;
import whetstone.internal.curation.source.ReferenceReport;
import whetstone.internal.curation.source.Source;
import whetstone.internal.curation.source.SourceFile;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.verify.Scoring;

/**
 * The Java side of survey.py. It reads each of "files" with no flags, through the classes that an
 * ingest task uses, and prints a line of counts and sample rows for each.
 */
public final class SurveyRun {
  private SurveyRun() {}

  public static void main(String[] arguments) throws IOException {
    for (JsonNode file : Json.MAPPER.readTree(System.in).get("files")) {
      ObjectNode result;
      try {
        result = read(file.asText());
      } catch (InputException e) {
        result = Json.object().put("refused", e.getMessage());
      }
      System.out.write((result + "\n").getBytes(StandardCharsets.UTF_8));
    }
  }

  private static ObjectNode read(String path) {
    Source source = Source.of(Location.of(path), Settings.NONE, List.of());
    SourceFile file = SourceFile.of(source, skipped -> {}).get(0);
    AnswerChecks checks = new AnswerChecks(file, Scoring.DEFAULT);
    ObjectNode result = Json.object();
    ObjectNode kept = result.putObject("kept");
    ObjectNode dropped = result.putObject("dropped");
    for (Row read : file.rows()) {
      Row row = checks.apply(read);
      Problem problem = row.problem();
      ObjectNode counts = row.drop() == null ? kept : dropped;
      String outcome = row.drop() == null ? problem.verifier() : row.drop().reason();
      int count = counts.path(outcome).asInt() + 1;
      counts.put(outcome, count);
      // The 1st, 10th, 100th and 1,000th row of each outcome are its samples.
      if (Integer.toString(count).matches("10*")) {
        result
            .withArrayProperty("samples")
            .addObject()
            .put("outcome", outcome)
            .put("prompt", problem.text())
            .put("answer", problem.answer());
      }
    }
    ReferenceReport references =
        checks.reports().values().stream().reduce(ReferenceReport.NONE, ReferenceReport::plus);
    return result.set("references", Json.tree(references));
  }
}
