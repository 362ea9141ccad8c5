package whetstone.internal.storage.dataset;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.parquet.column.Dictionary;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.Converter;
import org.apache.parquet.io.api.GroupConverter;
import org.apache.parquet.io.api.PrimitiveConverter;
import org.apache.parquet.io.api.RecordMaterializer;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import whetstone.internal.core.ChatMessage;
import whetstone.internal.core.Row;

/** Builds rows from the Parquet columns of a shard, or from some of them. */
final class RowDecoder extends RecordMaterializer<Row> {

  private final Map<DatasetColumn, Object> values = new EnumMap<>(DatasetColumn.class);
  private final List<ChatMessage> prompt = new ArrayList<>();
  private final GroupConverter root;

  RowDecoder(MessageType schema) {
    root = new NestedConverter(schema);
  }

  @Override
  public GroupConverter getRootConverter() {
    return root;
  }

  @Override
  public Row getCurrentRecord() {
    Row row = DatasetColumn.row(values, prompt);
    values.clear();
    prompt.clear();
    return row;
  }

  private final class NestedConverter extends GroupConverter {
    private final Converter[] fields;
    private final boolean isMessage;

    NestedConverter(GroupType type) {
      fields = type.getFields().stream().map(this::converter).toArray(Converter[]::new);
      isMessage = type.getName().equals("element");
    }

    private Converter converter(Type field) {
      return field.isPrimitive()
          ? new ValueConverter(DatasetColumn.named(field.getName()))
          : new NestedConverter(field.asGroupType());
    }

    @Override
    public Converter getConverter(int index) {
      return fields[index];
    }

    @Override
    public void start() {}

    @Override
    public void end() {
      if (isMessage) {
        prompt.add(
            new ChatMessage(DatasetColumn.ROLE.text(values), DatasetColumn.CONTENT.text(values)));
      }
    }
  }

  private final class ValueConverter extends PrimitiveConverter {
    private final DatasetColumn column;
    private String[] dictionary = {};

    ValueConverter(DatasetColumn column) {
      this.column = column;
    }

    /** The few values of these columns are decoded once for a row group. */
    @Override
    public boolean hasDictionarySupport() {
      return Set.of(
              DatasetColumn.SOURCE,
              DatasetColumn.DOMAIN,
              DatasetColumn.ROLE,
              DatasetColumn.INSTRUCTION,
              DatasetColumn.VERIFIER)
          .contains(column);
    }

    @Override
    public void setDictionary(Dictionary entries) {
      dictionary = new String[entries.getMaxId() + 1];
      Arrays.setAll(dictionary, entry -> entries.decodeToBinary(entry).toStringUsingUTF8());
    }

    @Override
    public void addValueFromDictionary(int entry) {
      values.put(column, dictionary[entry]);
    }

    @Override
    public void addBinary(Binary value) {
      values.put(column, value.toStringUsingUTF8());
    }

    @Override
    public void addBoolean(boolean value) {
      values.put(column, value);
    }

    @Override
    public void addInt(int value) {
      values.put(column, value);
    }

    @Override
    public void addLong(long value) {
      values.put(column, value);
    }

    @Override
    public void addDouble(double value) {
      values.put(column, value);
    }
  }
}
