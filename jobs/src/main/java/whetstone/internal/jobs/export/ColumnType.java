package whetstone.internal.jobs.export;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Types;

/** Infers the narrowest Parquet type that holds all the JSON values that it is given. */
final class ColumnType {
  /** An object with more fields than this is probably a map, and is written as text. */
  static final int MOST_FIELDS = 1000;

  private static final long LARGEST_EXACT_DOUBLE = 1L << 53;

  private enum Kind {
    UNKNOWN,
    BOOLEAN,
    INTEGER,
    REAL,
    TEXT,
    LIST,
    STRUCT,
    /** No one type fits, so the values are written as text. */
    MIXED
  }

  private Kind kind = Kind.UNKNOWN;
  private boolean fitsDouble = true;

  /** A struct's fields, or a list's one {@code element}. */
  private final Map<String, ColumnType> parts = new LinkedHashMap<>();

  void include(JsonNode value) {
    if (value.isNull() || kind == Kind.MIXED) {
      return;
    }
    Kind shown = kind(value);
    fitsDouble &= shown != Kind.INTEGER || Math.abs((double) value.asLong()) < LARGEST_EXACT_DOUBLE;
    if (kind == Kind.UNKNOWN || kind == shown) {
      kind = shown;
    } else {
      boolean numbers = EnumSet.of(kind, shown).equals(EnumSet.of(Kind.INTEGER, Kind.REAL));
      kind = numbers && fitsDouble ? Kind.REAL : Kind.MIXED;
    }
    if (kind == Kind.LIST) {
      value.forEach(part("element")::include);
    } else if (kind == Kind.STRUCT) {
      value.properties().forEach(field -> part(field.getKey()).include(field.getValue()));
      kind = parts.size() > MOST_FIELDS ? Kind.MIXED : kind;
    }
    if (kind == Kind.MIXED) {
      parts.clear();
    }
  }

  /** Lists the dotted names, below {@code name}, of the fields that must be written as text. */
  Stream<String> flattened(String name) {
    if (kind == Kind.MIXED || (kind == Kind.STRUCT && parts.isEmpty())) {
      return Stream.of(name);
    }
    return parts.entrySet().stream()
        .flatMap(
            part ->
                part.getValue()
                    .flattened(name.isEmpty() ? part.getKey() : name + "." + part.getKey()));
  }

  /** The schema of a file, if the values were its rows. */
  MessageType schema() {
    return new MessageType("problem", fields());
  }

  private List<Type> fields() {
    return parts.entrySet().stream().map(part -> part.getValue().parquet(part.getKey())).toList();
  }

  private Type parquet(String name) {
    Type text =
        Types.optional(PrimitiveTypeName.BINARY).as(LogicalTypeAnnotation.stringType()).named(name);
    return switch (kind) {
      case BOOLEAN -> Types.optional(PrimitiveTypeName.BOOLEAN).named(name);
      case INTEGER -> Types.optional(PrimitiveTypeName.INT64).named(name);
      case REAL -> Types.optional(PrimitiveTypeName.DOUBLE).named(name);
      case LIST -> Types.optionalList().element(fields().get(0)).named(name);
      // Parquet has no group without fields.
      case STRUCT ->
          parts.isEmpty()
              ? text
              : Types.optionalGroup().addFields(fields().toArray(Type[]::new)).named(name);
      case UNKNOWN, TEXT, MIXED -> text;
    };
  }

  private ColumnType part(String name) {
    return parts.computeIfAbsent(name, unseen -> new ColumnType());
  }

  private static Kind kind(JsonNode value) {
    if (value.isIntegralNumber()) {
      return value.canConvertToLong() ? Kind.INTEGER : Kind.MIXED;
    }
    return switch (value.getNodeType()) {
      case BOOLEAN -> Kind.BOOLEAN;
      case NUMBER -> Kind.REAL;
      case ARRAY -> Kind.LIST;
      case OBJECT -> Kind.STRUCT;
      default -> Kind.TEXT;
    };
  }
}
