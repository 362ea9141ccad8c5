package whetstone.internal.report.rollouts;

import static java.util.Objects.requireNonNullElse;
import static whetstone.internal.core.Key.Stored.ALWAYS;
import static whetstone.internal.core.Key.Stored.NEVER;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterators;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Checked;
import whetstone.internal.core.Fields;
import whetstone.internal.core.Help;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.core.Key;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Settings;
import whetstone.internal.curation.source.RawRecord;
import whetstone.internal.curation.source.RecordReader;
import whetstone.internal.storage.dataset.StoredRollout;
import whetstone.internal.storage.fs.Location;

/**
 * Reads a file of rollouts that were generated elsewhere, in any format that ingest reads. A row
 * has an id, one response or a list of them, and optionally their finish reasons.
 */
public record ImportedRollouts(
    @Help("Rollouts made elsewhere: rows of id, and response or responses. They need no model.")
        @Key(name = "import", label = "FILE", stored = NEVER)
        Location file,
    @Help("The source field that the imported ids refer to. Default: Whetstone's id.")
        @Key(name = "id-field", label = "FIELD", needs = "import", stored = ALWAYS)
        @Nullable String idField)
    implements Checked, Serializable {
  private static final List<String> RESPONSES =
      List.of("response", "responses", "completion", "completions");
  private static final List<String> FINISHES = List.of("finish_reason", "finish_reasons");

  /** One of the file's rows. */
  public record ImportedRow(String id, long position, List<String> texts, List<String> finishes)
      implements Serializable {}

  /** Reads it all now, so that a wrong row is refused before any work. */
  @Override
  public void check(Settings settings) {
    if (Iterators.size(lines()) == 0) {
      throw new InputException(file + " has no rows.");
    }
  }

  public Iterator<ImportedRow> lines() {
    return Iterators.transform(RecordReader.open(file, RESPONSES), this::line);
  }

  /** Returns the id by which the file refers to this problem. */
  public String id(Problem problem) {
    return Fields.id(problem, idField);
  }

  /** One problem's rollouts, numbered in the file's order. */
  public static List<StoredRollout> rollouts(String prompt, Iterable<ImportedRow> lines) {
    List<StoredRollout> rollouts = new ArrayList<>();
    for (ImportedRow line :
        ImmutableList.sortedCopyOf(Comparator.comparingLong(ImportedRow::position), lines)) {
      for (int index = 0; index < line.texts.size(); index++) {
        String text = line.texts.get(index);
        String finish = line.finishes.get(index);
        rollouts.add(StoredRollout.of(prompt, rollouts.size(), text, 0, new int[0], finish, true));
      }
    }
    return rollouts;
  }

  private ImportedRow line(RawRecord record) {
    if (record.fault() != null) {
      throw wrong(record, record.fault());
    }
    JsonNode named =
        idField == null ? MissingNode.getInstance() : Fields.get(record.fields(), idField);
    String id =
        Json.text(named.isMissingNode() ? Fields.get(record.fields(), "id") : named).strip();
    if (id.isEmpty()) {
      throw lacks(record, requireNonNullElse(idField, "id"));
    }
    List<JsonNode> responses =
        values(record, RESPONSES).orElseThrow(() -> lacks(record, "response or responses"));
    if (responses.stream().anyMatch(response -> response.isNull() || response.isContainerNode())) {
      throw wrong(record, "each response must be text. Leave out those that failed");
    }
    List<JsonNode> reasons = values(record, FINISHES).orElse(List.of(NullNode.getInstance()));
    if (reasons.size() == 1) {
      reasons = Collections.nCopies(responses.size(), reasons.get(0));
    } else if (reasons.size() != responses.size()) {
      throw wrong(
          record,
          "it has %d responses and %d finish reasons".formatted(responses.size(), reasons.size()));
    }
    return new ImportedRow(
        id,
        record.position(),
        responses.stream().map(Json::text).toList(),
        reasons.stream().map(reason -> finish(record, Json.text(reason))).toList());
  }

  private String finish(RawRecord record, String reason) {
    return switch (reason.strip().toLowerCase(Locale.ROOT)) {
      case "", "end", "eos", "end_turn" -> "end";
      case "stop", "stop_sequence" -> "stop";
      case "length", "max_tokens" -> StoredRollout.TRUNCATED;
      default ->
          throw wrong(
              record,
              "the finish reason %s is neither stop nor length. Leave out rollouts that failed"
                  .formatted(reason));
    };
  }

  /** The values of the first of these fields that the row has. */
  private Optional<List<JsonNode>> values(RawRecord record, List<String> names) {
    for (String name : names) {
      JsonNode value = Fields.get(record.fields(), name);
      // A table's cell holds a list as JSON. A single response may look like one, and stays text.
      if (name.endsWith("s") && value.isTextual() && value.asText().startsWith("[")) {
        try {
          value = Json.parse(value.asText());
        } catch (JsonProcessingException e) {
          throw wrong(record, name + " is not a list in JSON");
        }
      }
      if (!value.isMissingNode() && !value.isNull()) {
        return Optional.of(value.isArray() ? value.valueStream().toList() : List.of(value));
      }
    }
    return Optional.empty();
  }

  private InputException lacks(RawRecord record, String field) {
    return wrong(
        record,
        "it has no %s (found: %s)"
            .formatted(
                field, String.join(", ", ImmutableList.copyOf(record.fields().fieldNames()))));
  }

  private InputException wrong(RawRecord record, String complaint) {
    return new InputException("%s, line %d: %s.".formatted(file, record.position(), complaint));
  }
}
