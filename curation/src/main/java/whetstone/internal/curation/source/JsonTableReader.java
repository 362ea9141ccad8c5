package whetstone.internal.curation.source;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Fields;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.storage.fs.Location;

/**
 * Reads a JSON file whose only value is an object that holds the rows: a wrapper such as {@code
 * {"data": [...]}}, a map from id to row, or a table by columns, as pandas writes it. The records
 * of any other file pass through.
 */
final class JsonTableReader extends RecordReader {
  private static final Set<String> WRAPPERS =
      Set.of("data", "examples", "rows", "records", "items", "instances", "questions", "problems");

  private final Location file;
  private final RecordReader values;
  private final Collection<String> columns;
  private @Nullable Iterator<RawRecord> records;

  JsonTableReader(Location file, RecordReader values, Collection<String> columns) {
    super(file);
    this.file = file;
    this.values = closer.register(values);
    this.columns = columns;
  }

  @Override
  @Nullable RawRecord read() {
    if (records == null) {
      if (!values.hasNext()) {
        return null;
      }
      RawRecord first = requireNonNull(values.next());
      List<JsonNode> rows = values.hasNext() ? List.of() : rows(first.fields());
      if (rows.isEmpty()) {
        records = values;
        return first;
      }
      records =
          IntStream.range(0, rows.size())
              .mapToObj(index -> RawRecord.of(index + 1L, rows.get(index)))
              .iterator();
    }
    return records.hasNext() ? records.next() : null;
  }

  /** Returns the rows that the object holds, or none if it is itself a row. */
  private List<JsonNode> rows(JsonNode object) {
    if (object.path("columns").isArray() && object.path("data").path(0).isArray()) {
      return splitRows(object);
    }
    List<String> prompts =
        columns.stream().filter(name -> !Fields.get(object, name).isMissingNode()).toList();
    // A wrapper may describe its data, so a description alone does not make it a row.
    if (!prompts.isEmpty()
        && !(prompts.equals(List.of("description")) && object.path("description").isTextual())) {
      JsonNode prompt = Fields.get(object, prompts.get(0));
      boolean column =
          prompt.isContainerNode() && !prompt.has("stem") && !ChatBuilder.isChat(prompt);
      return column ? byColumns(object) : List.of();
    }
    List<String> lists =
        object
            .propertyStream()
            .filter(field -> field.getValue().path(0).isObject())
            .map(Map.Entry::getKey)
            .filter(name -> prompts.isEmpty() || WRAPPERS.contains(name))
            .toList();
    List<String> known = lists.stream().filter(name -> isRow(object.path(name).path(0))).toList();
    if (known.size() > 1) {
      throw new InputException(
          "%s holds several lists of rows: %s. Save each as a file of its own."
              .formatted(file, String.join(", ", known)));
    }
    if (known.size() == 1
        || (lists.size() == 1 && (object.size() == 1 || WRAPPERS.contains(lists.get(0))))) {
      return object.path((known.isEmpty() ? lists : known).get(0)).valueStream().toList();
    }
    if (object.path("data").isObject() && !isRow(object.path("data"))) {
      return rows(object.path("data"));
    }
    boolean indexed = object.valueStream().allMatch(column -> column.isArray() || column.has("0"));
    return indexed ? byColumns(object) : byId(object);
  }

  private boolean isRow(JsonNode value) {
    return !Fields.first(value, columns.toArray(String[]::new)).isMissingNode();
  }

  /** Reads columns that are all lists, or all maps from a row's index to its cell. */
  private List<JsonNode> byColumns(JsonNode table) {
    if (!table.valueStream().allMatch(JsonNode::isArray)
        && !table.valueStream().allMatch(JsonNode::isObject)) {
      return List.of();
    }
    if (table.valueStream().filter(JsonNode::isArray).map(JsonNode::size).distinct().count() > 1) {
      throw new InputException(
          file + " is an object of lists that differ in length, so its rows cannot be paired up.");
    }
    Map<String, ObjectNode> rows = new LinkedHashMap<>();
    for (Map.Entry<String, JsonNode> column : table.properties()) {
      JsonNode cells = column.getValue();
      BiConsumer<String, JsonNode> put =
          (index, cell) ->
              rows.computeIfAbsent(index, absent -> Json.object()).set(column.getKey(), cell);
      cells.forEachEntry(put);
      for (int index = 0; cells.isArray() && index < cells.size(); index++) {
        put.accept(Integer.toString(index), cells.get(index));
      }
    }
    return List.copyOf(rows.values());
  }

  /** Reads a map from id to row. A row with no id of its own gets its key. */
  private static List<JsonNode> byId(JsonNode table) {
    if (!table.valueStream().allMatch(JsonNode::isObject)) {
      return List.of();
    }
    table.forEachEntry((id, row) -> ((ObjectNode) row).putIfAbsent("id", Json.tree(id)));
    return table.valueStream().toList();
  }

  /** Reads what pandas writes with {@code orient="split"}. */
  private static List<JsonNode> splitRows(JsonNode table) {
    List<JsonNode> rows = new ArrayList<>();
    for (JsonNode cells : table.path("data")) {
      ObjectNode row = Json.object();
      for (int index = 0; index < cells.size(); index++) {
        row.set(table.path("columns").path(index).asText(), cells.get(index));
      }
      rows.add(row);
    }
    return rows;
  }
}
