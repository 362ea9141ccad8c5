package whetstone.internal.storage.dataset;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.DoubleNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import whetstone.internal.core.Json;

/** Converts floats and maps to JSON, in the same way for Parquet and Arrow files. */
public final class CellValues {
  private CellValues() {}

  /**
   * A float or a double by its shortest spelling, so that the float 0.1 does not become
   * 0.10000000149. pandas stores a missing number as NaN.
   */
  public static JsonNode floating(Number value) {
    double number =
        value instanceof Float ? Double.parseDouble(value.toString()) : value.doubleValue();
    return Double.isNaN(number) ? NullNode.getInstance() : DoubleNode.valueOf(number);
  }

  /** A map, from its list of {@code key} and {@code value}. */
  public static ObjectNode map(JsonNode entries) {
    ObjectNode map = Json.object();
    entries.forEach(entry -> map.set(Json.text(entry.path("key")), entry.get("value")));
    return map;
  }
}
