package whetstone.internal.storage.dataset;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.Types;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.Type;
import whetstone.internal.core.Json;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;

/** A dataset's kept rows in Arrow batches, off the Java heap, for a trainer to draw at random. */
public final class ArrowTable implements AutoCloseable {
  private static final int BATCH_ROWS = 1024;

  private final BufferAllocator memory = new RootAllocator();
  private final List<VectorSchemaRoot> batches = new ArrayList<>();
  private int size;

  public ArrowTable(Dataset dataset) {
    Schema schema = new Schema(fields(DatasetSchema.KEPT));
    for (List<Problem> problems : Iterables.partition(dataset.problems(), BATCH_ROWS)) {
      VectorSchemaRoot batch = VectorSchemaRoot.create(schema, memory);
      batches.add(batch);
      for (int row = 0; row < problems.size(); row++) {
        set(batch.getFieldVectors(), row, Row.kept(problems.get(row)).columns());
      }
      batch.setRowCount(problems.size());
      size += problems.size();
    }
  }

  public int size() {
    return size;
  }

  public Problem get(int index) {
    ObjectNode columns = Json.object();
    for (FieldVector column : batches.get(index / BATCH_ROWS).getFieldVectors()) {
      columns.set(column.getName(), Json.MAPPER.valueToTree(column.getObject(index % BATCH_ROWS)));
    }
    return Row.of(columns).problem();
  }

  private static List<Field> fields(GroupType group) {
    return group.getFields().stream().map(ArrowTable::field).toList();
  }

  private static Field field(Type type) {
    if (!type.isPrimitive()) {
      boolean list = type.getLogicalTypeAnnotation() != null;
      GroupType members = list ? type.asGroupType().getType(0).asGroupType() : type.asGroupType();
      return new Field(
          type.getName(),
          FieldType.nullable(list ? ArrowType.List.INSTANCE : ArrowType.Struct.INSTANCE),
          fields(members));
    }
    Types.MinorType scalar =
        switch (type.asPrimitiveType().getPrimitiveTypeName()) {
          case INT32 -> Types.MinorType.INT;
          case INT64 -> Types.MinorType.BIGINT;
          case BOOLEAN -> Types.MinorType.BIT;
          case DOUBLE -> Types.MinorType.FLOAT8;
          default -> Types.MinorType.VARCHAR;
        };
    return Field.nullable(type.getName(), scalar.getType());
  }

  private static void set(List<FieldVector> vectors, int row, JsonNode object) {
    for (FieldVector vector : vectors) {
      if (object.hasNonNull(vector.getName())) {
        set(vector, row, object.path(vector.getName()));
      }
    }
  }

  private static void set(FieldVector vector, int row, JsonNode value) {
    if (vector instanceof ListVector list) {
      int start = list.startNewValue(row);
      for (int index = 0; index < value.size(); index++) {
        set(list.getDataVector(), start + index, value.path(index));
      }
      list.endValue(row, value.size());
    } else if (vector instanceof StructVector struct) {
      struct.setIndexDefined(row);
      set(struct.getChildrenFromFields(), row, value);
    } else if (vector instanceof IntVector integers) {
      integers.setSafe(row, value.asInt());
    } else if (vector instanceof BigIntVector longs) {
      longs.setSafe(row, value.asLong());
    } else if (vector instanceof BitVector flags) {
      flags.setSafe(row, value.asInt());
    } else if (vector instanceof Float8Vector doubles) {
      doubles.setSafe(row, value.asDouble());
    } else {
      ((VarCharVector) vector).setSafe(row, value.asText().getBytes(UTF_8));
    }
  }

  @Override
  public void close() {
    batches.forEach(VectorSchemaRoot::close);
    memory.close();
  }
}
