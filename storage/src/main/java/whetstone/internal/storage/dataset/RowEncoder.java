package whetstone.internal.storage.dataset;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.RecordConsumer;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.ChatMessage;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Origin;
import whetstone.internal.core.Row;

/**
 * Writes rows as the fields of {@link DatasetSchema}, in their order, and hashes what it writes.
 */
final class RowEncoder extends WriteSupport<Row> {
  private final MessageType schema;
  private final List<DatasetColumn> columns;
  private @Nullable RecordConsumer consumer;

  private long rowHash;
  private long digest;

  RowEncoder(MessageType schema) {
    this.schema = schema;
    this.columns =
        schema.getFields().stream().map(field -> DatasetColumn.named(field.getName())).toList();
  }

  /** The sum of the rows' hashes, which neither their order nor their partitioning changes. */
  long digest() {
    return digest;
  }

  @Override
  @SuppressWarnings("deprecation") // Deprecated, but still the abstract one.
  public WriteContext init(Configuration configuration) {
    return new WriteContext(schema, Map.of());
  }

  @Override
  public void prepareForWrite(RecordConsumer consumer) {
    this.consumer = consumer;
  }

  @Override
  public void write(Row row) {
    RecordConsumer out = requireNonNull(consumer);
    rowHash = 0;
    out.startMessage();
    for (int index = 0; index < columns.size(); index++) {
      Object value = columns.get(index).valueIn(row);
      if (value != null) {
        field(out, schema.getFieldName(index), index, value);
      }
    }
    out.endMessage();
    digest += rowHash;
  }

  private void field(RecordConsumer out, String name, int index, Object value) {
    out.startField(name, index);
    long hash = 0;
    if (value instanceof String text) {
      byte[] bytes = text.getBytes(UTF_8);
      hash = Hashing.farmHashFingerprint64().hashBytes(bytes).asLong();
      out.addBinary(Binary.fromConstantByteArray(bytes));
    } else if (value instanceof Integer number) {
      hash = number;
      out.addInteger(number);
    } else if (value instanceof Long number) {
      hash = number;
      out.addLong(number);
    } else if (value instanceof Boolean flag) {
      hash = flag ? 1 : 0;
      out.addBoolean(flag);
    } else if (value instanceof Double number) {
      hash = Double.doubleToLongBits(number);
      out.addDouble(number);
    } else {
      out.startGroup();
      group(out, value);
      out.endGroup();
    }
    out.endField(name, index);
    rowHash = Hashes.chain(Hashes.chain(rowHash, index), hash);
  }

  private void group(RecordConsumer out, Object value) {
    if (value instanceof Origin origin) {
      field(out, "input", 0, origin.input());
      field(out, "position", 1, origin.position());
    } else if (value instanceof ChatMessage message) {
      field(out, "role", 0, message.role());
      field(out, "content", 1, message.content());
    } else if (value instanceof List<?> list && !list.isEmpty()) {
      out.startField("list", 0);
      for (Object element : list) {
        out.startGroup();
        field(out, "element", 0, element);
        out.endGroup();
      }
      out.endField("list", 0);
    }
  }
}
