package whetstone.internal.curation.source;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Drop;
import whetstone.internal.core.Fields;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.core.Origin;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;
import whetstone.internal.storage.fs.Location;

/** Maps one record to the schema. Fields that no column takes stay in the metadata. */
record RecordMapping(
    Source source,
    Location file,
    String name,
    String domain,
    FieldLayout layout,
    boolean decimalCommas)
    implements Serializable {
  private static final Pattern COMMA_NUMBER = Pattern.compile("-?[\\d.]++,\\d++");

  Row row(int input, RawRecord record) {
    ObjectNode fields = record.fields();
    ObjectNode rest = fields.deepCopy();
    RecordContent content = RecordContent.take(rest, layout, source.verifier());
    if (fields.has("prompt") && fields.path("reward_model").isObject()) {
      keepWhole(fields, content, rest);
    }
    Drop drop = judge(record, content);
    String ownDomain =
        source.domainField() == null
            ? ""
            : Json.text(Fields.get(fields, source.domainField())).strip();
    Problem problem =
        new Problem(
            Problem.id(content.prompt(), content.verifier(), content.answer()),
            new Origin(input, record.position()),
            source.name() != null ? source.name() : fields.path("data_source").asText(name),
            ownDomain.isEmpty() ? domain : ownDomain,
            content.prompt(),
            // One of our own exports has the instruction in its prompt already.
            source.instruction() == null && fields.path("extra_info").has("whetstone")
                ? ""
                : source.instruction(),
            content.verifier(),
            content.answer(),
            content.solution().isEmpty() ? null : content.solution(),
            // A dropped row may have been misread, so it keeps the whole record.
            (drop == null ? rest : fields).toString(),
            null,
            null);
    // Text formats are stopped sooner, as they are read.
    if (Math.max(
            problem.metadata().length(), (long) problem.answer().length() + problem.text().length())
        > RecordReader.LARGEST_ROW) {
      throw RecordReader.tooLarge(file, "row " + record.position());
    }
    return new Row(problem, drop);
  }

  /** Export gives a verl record back whole, so only what it can rebuild may leave the metadata. */
  private static void keepWhole(ObjectNode fields, RecordContent content, ObjectNode rest) {
    rest.setAll(fields.deepCopy().<ObjectNode>without("prompt"));
    if (content.answer().equals(fields.at("/reward_model/ground_truth").textValue())) {
      rest.withObjectProperty("reward_model").remove("ground_truth");
    }
  }

  private @Nullable Drop judge(RawRecord record, RecordContent content) {
    if (record.fault() != null) {
      return new Drop(
          "broken_row", place(record).put("error", record.fault()).put("text", record.text()));
    }
    for (Map.Entry<String, List<String>> filter : source.where().entrySet()) {
      String value = Json.text(Fields.get(record.fields(), filter.getKey()));
      if (!filter.getValue().contains(value)) {
        return new Drop(
            "filtered", place(record).put("field", filter.getKey()).put("value", value));
      }
    }
    if (content.prompt().stream()
        .noneMatch(message -> message.role().equals("user") && !message.content().isBlank())) {
      return new Drop("no_prompt", place(record));
    }
    if (layout.benchmark()) {
      return null;
    }
    if (decimalCommas && COMMA_NUMBER.matcher(content.answer()).matches()) {
      throw new InputException(
          "%s, line %d: in a file with semicolons, the comma in the answer %s could be a decimal point. Write a decimal with a point, and thousands with no separator."
              .formatted(file, record.position(), content.answer()));
    }
    return source
        .quality()
        .fault(content, record.fields())
        .map(fault -> new Drop(fault.rule().toString(), place(record).put("found", fault.found())))
        .orElse(null);
  }

  private ObjectNode place(RawRecord record) {
    return Json.object().put("file", name).put("line", record.position());
  }
}
