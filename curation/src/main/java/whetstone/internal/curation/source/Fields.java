package whetstone.internal.curation.source;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.CharMatcher;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Finds a record's fields by name, in any letter case; {@code a.b} is {@code b} within {@code a}.
 */
public final class Fields {
  private Fields() {}

  /** The field's value, or a missing node. */
  public static JsonNode get(JsonNode record, String name) {
    List<String> path = path(record, name);
    return path.isEmpty() ? MissingNode.getInstance() : follow(record, path);
  }

  /** Removes the field from {@code record}, and returns its value. */
  static JsonNode take(ObjectNode record, String name) {
    List<String> path = path(record, name);
    if (path.isEmpty()) {
      return MissingNode.getInstance();
    }
    int last = path.size() - 1;
    return ((ObjectNode) follow(record, path.subList(0, last))).remove(path.get(last));
  }

  private static JsonNode follow(JsonNode record, List<String> keys) {
    JsonNode value = record;
    for (String key : keys) {
      value = value.path(key);
    }
    return value;
  }

  /** Whether two names differ only in case, or in a space or hyphen for an underscore. */
  static boolean sameName(String one, String other) {
    CharMatcher gap = CharMatcher.anyOf(" -");
    return gap.replaceFrom(one.strip(), '_').equalsIgnoreCase(gap.replaceFrom(other.strip(), '_'));
  }

  /** The keys that lead to the field, as the record spells them; empty if it has no such field. */
  private static List<String> path(JsonNode record, String name) {
    if (record.has(name)) {
      return List.of(name);
    }
    for (Map.Entry<String, JsonNode> field : record.properties()) {
      if (sameName(field.getKey(), name)) {
        return List.of(field.getKey());
      }
    }
    int dot = name.indexOf('.');
    List<String> outer = dot < 0 ? List.of() : path(record, name.substring(0, dot));
    List<String> inner =
        outer.isEmpty() ? List.of() : path(record.path(outer.get(0)), name.substring(dot + 1));
    return inner.isEmpty() ? List.of() : Stream.concat(outer.stream(), inner.stream()).toList();
  }
}
