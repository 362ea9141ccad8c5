package whetstone.internal.jobs.cli;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.dataset.Location;
import whetstone.internal.curation.source.Fields;
import whetstone.internal.curation.source.RawRecord;
import whetstone.internal.curation.source.Records;
import whetstone.internal.verify.Verifiers;
import whetstone.verify.Verdict;

@Command(
    name = "verify",
    description = "Score JSON lines of verifier, answer and response; print a verdict for each.")
final class VerifyCommand implements Action {
  @Parameters(paramLabel = "FILE", description = "A file, or - for standard input.")
  String file = "";

  @Override
  public void run(Session session) throws IOException {
    boolean piped = file.equals("-");
    Location input = piped ? new Location("standard input") : Location.of(file);
    if (!piped && (!input.exists() || input.isFolder())) {
      throw new InputException(input + " does not exist, or is not a file.");
    }
    try (Records records = Records.jsonLines(input, piped ? System.in : input.open())) {
      while (records.hasNext()) {
        Verdict verdict = verify(input, requireNonNull(records.next()));
        session.out.println(
            Json.object()
                .put("correct", verdict.correct())
                .put("reward", verdict.reward())
                .put("extracted", verdict.extracted())
                .put("status", verdict.status()));
        // A program that waits for each verdict before it sends the next line must get it now.
        session.out.flush();
      }
    }
  }

  private static Verdict verify(Location input, RawRecord record) {
    String where = "%s, line %d: ".formatted(input, record.position());
    if (record.fault() != null) {
      throw new InputException(where + record.fault());
    }
    List<String> values = new ArrayList<>();
    for (String field : List.of("verifier", "answer", "response")) {
      JsonNode value = Fields.get(record.fields(), field);
      if (value.isMissingNode()) {
        throw new InputException(
            where
                + "the field %s is missing. Each line needs verifier, answer and response."
                    .formatted(field));
      }
      values.add(Json.text(value));
    }
    try {
      return Verifiers.named(values.get(0).strip().toLowerCase(Locale.ROOT))
          .verify(values.get(1), values.get(2));
    } catch (InputException e) {
      throw new InputException(where + e.getMessage(), e);
    }
  }
}
