package whetstone.internal.storage.dataset;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Json;

/**
 * Turns Parquet values into JSON, by the format's rules for logical types. parquet-avro cannot take
 * its place: it refuses column names such as {@code a-b} and maps whose keys are not strings, and
 * loses the types of unsigned integers and nanosecond timestamps.
 */
final class ParquetValues {
  private static final JsonNodeFactory NODES = Json.MAPPER.getNodeFactory();

  private ParquetValues() {}

  static ObjectNode object(Group group) {
    ObjectNode object = NODES.objectNode();
    for (int field = 0; field < group.getType().getFieldCount(); field++) {
      object.set(group.getType().getFieldName(field), field(group, field));
    }
    return object;
  }

  private static JsonNode field(Group group, int field) {
    int count = group.getFieldRepetitionCount(field);
    if (!group.getType().getType(field).isRepetition(Type.Repetition.REPEATED)) {
      return count == 0 ? NODES.nullNode() : value(group, field, 0);
    }
    ArrayNode values = NODES.arrayNode();
    for (int index = 0; index < count; index++) {
      values.add(value(group, field, index));
    }
    return values;
  }

  private static JsonNode value(Group parent, int field, int index) {
    Type type = parent.getType().getType(field);
    if (type.isPrimitive()) {
      return primitive(parent, field, index, type.asPrimitiveType());
    }
    Group group = parent.getGroup(field, index);
    if (type.getLogicalTypeAnnotation() instanceof LogicalTypeAnnotation.MapLogicalTypeAnnotation) {
      return CellValues.map(field(group, 0));
    }
    if (!(type.getLogicalTypeAnnotation()
        instanceof LogicalTypeAnnotation.ListLogicalTypeAnnotation)) {
      return object(group);
    }
    // The standard layout wraps each element in a group of one field; older writers did not.
    Type repeated = group.getType().getType(0);
    if (repeated.isPrimitive()
        || repeated.asGroupType().getFieldCount() > 1
        || repeated.getName().equals("array")) {
      return field(group, 0);
    }
    ArrayNode list = NODES.arrayNode();
    field(group, 0).forEach(wrapper -> list.add(wrapper.elements().next()));
    return list;
  }

  private static JsonNode primitive(Group group, int field, int index, PrimitiveType type) {
    LogicalTypeAnnotation logicalType = type.getLogicalTypeAnnotation();
    boolean unsigned =
        logicalType instanceof LogicalTypeAnnotation.IntLogicalTypeAnnotation integer
            && !integer.isSigned();
    return switch (type.getPrimitiveTypeName()) {
      case BOOLEAN -> NODES.booleanNode(group.getBoolean(field, index));
      case FLOAT -> CellValues.floating(group.getFloat(field, index));
      case DOUBLE -> CellValues.floating(group.getDouble(field, index));
      case INT32 ->
          integer(
              unsigned
                  ? Integer.toUnsignedLong(group.getInteger(field, index))
                  : group.getInteger(field, index),
              logicalType);
      case INT64 ->
          unsigned
              ? NODES.numberNode(new BigInteger(Long.toUnsignedString(group.getLong(field, index))))
              : integer(group.getLong(field, index), logicalType);
      case INT96 -> bytes(group.getInt96(field, index), logicalType);
      case BINARY, FIXED_LEN_BYTE_ARRAY -> bytes(group.getBinary(field, index), logicalType);
    };
  }

  private static JsonNode integer(long value, @Nullable LogicalTypeAnnotation logicalType) {
    if (logicalType instanceof LogicalTypeAnnotation.DecimalLogicalTypeAnnotation decimal) {
      return NODES.numberNode(BigDecimal.valueOf(value, decimal.getScale()));
    }
    if (logicalType instanceof LogicalTypeAnnotation.DateLogicalTypeAnnotation) {
      return NODES.textNode(LocalDate.ofEpochDay(value).toString());
    }
    if (logicalType instanceof LogicalTypeAnnotation.TimestampLogicalTypeAnnotation time) {
      return NODES.textNode(
          Instant.EPOCH.plus(value, ChronoUnit.valueOf(time.getUnit().name())).toString());
    }
    return NODES.numberNode(value);
  }

  private static JsonNode bytes(Binary value, @Nullable LogicalTypeAnnotation logicalType) {
    if (logicalType instanceof LogicalTypeAnnotation.DecimalLogicalTypeAnnotation decimal) {
      return NODES.numberNode(new BigDecimal(new BigInteger(value.getBytes()), decimal.getScale()));
    }
    boolean text =
        logicalType instanceof LogicalTypeAnnotation.StringLogicalTypeAnnotation
            || logicalType instanceof LogicalTypeAnnotation.EnumLogicalTypeAnnotation
            || logicalType instanceof LogicalTypeAnnotation.JsonLogicalTypeAnnotation;
    return text ? NODES.textNode(value.toStringUsingUTF8()) : NODES.binaryNode(value.getBytes());
  }
}
