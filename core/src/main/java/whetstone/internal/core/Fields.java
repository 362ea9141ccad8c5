package whetstone.internal.core;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.CharMatcher;
import com.google.common.primitives.Ints;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds a record's fields by name, in any letter case; {@code a.b} is {@code b} within {@code a},
 * and {@code a.0} is the first in a list.
 */
public final class Fields {
  private static final CharMatcher GAP = CharMatcher.anyOf(" -");

  private static final Pattern PYTHON_START = Pattern.compile("(?:\\[\\{?|\\{)['\"]");
  private static final ObjectReader PYTHON =
      Json.MAPPER
          .reader()
          .with(JsonReadFeature.ALLOW_SINGLE_QUOTES)
          .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  private Fields() {}

  /** The field's value, or a missing node. */
  public static JsonNode get(JsonNode record, String name) {
    List<String> path = path(record, name);
    return path.isEmpty() ? MissingNode.getInstance() : follow(record, path);
  }

  /**
   * What a user's file calls the problem: its value of the source's {@code field}, or else our id.
   */
  public static String id(Problem problem, @Nullable String field) {
    try {
      return field == null
          ? problem.id()
          : Json.text(get(Json.parse(problem.metadata()), field)).strip();
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The value of the first of these fields that has one, or a missing node. */
  public static JsonNode first(JsonNode record, String... names) {
    for (String name : names) {
      JsonNode value = get(record, name);
      if (!isEmpty(value)) {
        return value;
      }
    }
    return MissingNode.getInstance();
  }

  public static boolean isEmpty(JsonNode value) {
    return value.isContainerNode() ? value.isEmpty() : Json.text(value).isBlank();
  }

  /** A list or object that was stored as JSON text, as in a table's cell; else the value itself. */
  public static JsonNode decoded(JsonNode value) {
    if (!value.isTextual() || !(value.asText().startsWith("[") || value.asText().startsWith("{"))) {
      return value;
    }
    try {
      return Json.parse(value.asText());
    } catch (JsonProcessingException e) {
      return value;
    }
  }

  /**
   * Like {@link #decoded}, but also reads a list as Python prints it, which pandas puts in a CSV.
   */
  public static JsonNode decodedList(JsonNode value) {
    JsonNode json = decoded(value);
    if (!json.isTextual() || !PYTHON_START.matcher(json.asText()).lookingAt()) {
      return json;
    }
    try {
      return PYTHON.readTree(json.asText());
    } catch (JsonProcessingException e) {
      return value;
    }
  }

  /** Removes the field from {@code record}, and returns its value. */
  public static JsonNode take(ObjectNode record, String name) {
    List<String> path = path(record, name);
    if (path.isEmpty()) {
      return MissingNode.getInstance();
    }
    int last = path.size() - 1;
    // A list keeps its element, so that the others keep their numbers.
    return follow(record, path.subList(0, last)) instanceof ObjectNode parent
        ? parent.remove(path.get(last))
        : follow(record, path);
  }

  private static JsonNode follow(JsonNode record, List<String> keys) {
    JsonNode value = record;
    for (String key : keys) {
      value = child(value, key);
    }
    return value;
  }

  private static JsonNode child(JsonNode parent, String key) {
    return parent.isArray()
        ? parent.path(requireNonNullElse(Ints.tryParse(key), -1))
        : parent.path(key);
  }

  /** Whether two names differ only in case, or in a space or hyphen for an underscore. */
  public static boolean sameName(String one, String other) {
    return one.strip().length() == other.strip().length()
        && GAP.replaceFrom(one.strip(), '_').equalsIgnoreCase(GAP.replaceFrom(other.strip(), '_'));
  }

  /** The keys that lead to the field, as the record spells them; empty if it has no such field. */
  private static List<String> path(JsonNode record, String name) {
    if (!child(record, name).isMissingNode()) {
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
        outer.isEmpty() ? List.of() : path(child(record, outer.get(0)), name.substring(dot + 1));
    return inner.isEmpty() ? List.of() : Stream.concat(outer.stream(), inner.stream()).toList();
  }
}
