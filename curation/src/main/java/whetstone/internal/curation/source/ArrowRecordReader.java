package whetstone.internal.curation.source;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.primitives.Ints;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import org.apache.arrow.compression.CommonsCompressionFactory;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.ValueVector;
import org.apache.arrow.vector.complex.BaseListVector;
import org.apache.arrow.vector.complex.MapVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Json;
import whetstone.internal.storage.dataset.CellValues;
import whetstone.internal.storage.fs.Location;

/** Reads Arrow IPC: the stream that {@code datasets} saves, or a Feather file, which wraps one. */
final class ArrowRecordReader extends RecordReader {
  private static final byte[] FILE_MAGIC = "ARROW1\0\0".getBytes(US_ASCII);
  private static final JsonNodeFactory NODES = Json.MAPPER.getNodeFactory();

  private final ArrowStreamReader reader;
  private int row;
  private long number;

  ArrowRecordReader(Location file, InputStream bytes) throws IOException {
    super(file);
    InputStream in = new BufferedInputStream(bytes);
    in.mark(FILE_MAGIC.length);
    byte[] start = in.readNBytes(FILE_MAGIC.length);
    if (!Arrays.equals(start, FILE_MAGIC)) {
      // Arrow would take any other start for the length of a message, and allocate that much.
      if (start.length < 4 || Ints.fromByteArray(start) != -1) {
        throw new IOException("it is not Arrow IPC");
      }
      in.reset();
    }
    BufferAllocator memory = new RootAllocator();
    closer.register(memory::close);
    reader = new ArrowStreamReader(in, memory, CommonsCompressionFactory.INSTANCE);
    closer.register(reader::close);
  }

  @Override
  @Nullable RawRecord read() throws IOException {
    try {
      while (row >= reader.getVectorSchemaRoot().getRowCount()) {
        if (!reader.loadNextBatch()) {
          return null;
        }
        row = 0;
      }
      return RawRecord.of(++number, object(reader.getVectorSchemaRoot().getFieldVectors(), row++));
    } catch (RuntimeException e) {
      throw new IOException("its Arrow data is damaged (" + e.getMessage() + ")", e);
    }
  }

  private ObjectNode object(List<FieldVector> fields, int index) {
    ObjectNode object = NODES.objectNode();
    fields.forEach(field -> object.set(field.getName(), value(field, index)));
    return object;
  }

  private JsonNode value(ValueVector vector, int index) {
    DictionaryEncoding encoding = vector.getField().getDictionary();
    if (vector.isNull(index)) {
      return NODES.nullNode();
    }
    if (encoding != null) {
      return value(
          reader.lookup(encoding.getId()).getVector(),
          (int) ((BaseIntVector) vector).getValueAsLong(index));
    }
    if (vector instanceof StructVector struct) {
      return object(struct.getChildrenFromFields(), index);
    }
    List<FieldVector> children = ((FieldVector) vector).getChildrenFromFields();
    if (vector instanceof BaseListVector list) {
      ArrayNode elements = NODES.arrayNode();
      for (int at = list.getElementStartIndex(index); at < list.getElementEndIndex(index); at++) {
        elements.add(value(children.get(0), at));
      }
      return vector instanceof MapVector ? CellValues.map(elements) : elements;
    }
    if (vector.getField().getType() instanceof ArrowType.Int type && !type.getIsSigned()) {
      return NODES.numberNode(
          new BigInteger(Long.toUnsignedString(((BaseIntVector) vector).getValueAsLong(index))));
    }
    return plain(vector.getObject(index));
  }

  private static JsonNode plain(@Nullable Object value) {
    if (value instanceof Float || value instanceof Double) {
      return CellValues.floating((Number) value);
    }
    if (value instanceof Collection<?>
        || value instanceof Number
        || value instanceof Boolean
        || value instanceof byte[]) {
      return Json.tree(value);
    }
    return value == null ? NODES.nullNode() : NODES.textNode(value.toString());
  }
}
