package whetstone.internal.storage.dataset;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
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
import whetstone.internal.core.Drop;
import whetstone.internal.core.Estimate;
import whetstone.internal.core.Origin;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;

/**
 * Builds rows from some or all of {@link DatasetSchema}. A text that is not read is empty or null.
 */
final class RowDecoder extends RecordMaterializer<Row> {
  /** The leaves of the schema, by name. */
  private enum Leaf {
    ID,
    INPUT,
    POSITION,
    SOURCE,
    DOMAIN,
    ROLE,
    CONTENT,
    INSTRUCTION,
    VERIFIER,
    ANSWER,
    SOLUTION,
    METADATA,
    POLICY,
    ROLLOUTS,
    PASSES,
    TRUNCATED,
    UNDECIDED,
    PASS_RATE,
    PASS_LOW,
    PASS_HIGH,
    SCORE,
    REASON,
    EVIDENCE,
    STRONG_POLICY,
    STRONG_ROLLOUTS,
    STRONG_PASSES,
    STRONG_ANSWER,
    LIKELY_WRONG
  }

  private final Map<Leaf, Object> values = new EnumMap<>(Leaf.class);
  private final List<ChatMessage> prompt = new ArrayList<>();
  private final GroupConverter root;

  RowDecoder(MessageType schema) {
    root = new Fields(schema);
  }

  @Override
  public GroupConverter getRootConverter() {
    return root;
  }

  @Override
  public Row getCurrentRecord() {
    Problem problem =
        new Problem(
            text(Leaf.ID),
            new Origin(number(Leaf.INPUT).intValue(), number(Leaf.POSITION).longValue()),
            text(Leaf.SOURCE),
            text(Leaf.DOMAIN),
            prompt,
            (String) values.get(Leaf.INSTRUCTION),
            text(Leaf.VERIFIER),
            text(Leaf.ANSWER),
            (String) values.get(Leaf.SOLUTION),
            text(Leaf.METADATA),
            values.containsKey(Leaf.POLICY) ? estimate() : null,
            (Double) values.get(Leaf.SCORE));
    Drop drop =
        values.containsKey(Leaf.REASON) ? new Drop(text(Leaf.REASON), text(Leaf.EVIDENCE)) : null;
    values.clear();
    prompt.clear();
    return new Row(problem, drop);
  }

  private Estimate estimate() {
    return new Estimate(
        text(Leaf.POLICY),
        number(Leaf.ROLLOUTS).intValue(),
        number(Leaf.PASSES).intValue(),
        number(Leaf.TRUNCATED).intValue(),
        number(Leaf.UNDECIDED).intValue(),
        (Double) values.get(Leaf.PASS_RATE),
        (Double) values.get(Leaf.PASS_LOW),
        (Double) values.get(Leaf.PASS_HIGH),
        (String) values.get(Leaf.STRONG_POLICY),
        (Integer) values.get(Leaf.STRONG_ROLLOUTS),
        (Integer) values.get(Leaf.STRONG_PASSES),
        (String) values.get(Leaf.STRONG_ANSWER),
        (Boolean) values.get(Leaf.LIKELY_WRONG));
  }

  private String text(Leaf leaf) {
    return (String) values.getOrDefault(leaf, "");
  }

  private Number number(Leaf leaf) {
    return (Number) values.getOrDefault(leaf, 0);
  }

  private final class Fields extends GroupConverter {
    private final Converter[] fields;
    private final boolean isMessage;

    Fields(GroupType type) {
      fields = type.getFields().stream().map(this::converter).toArray(Converter[]::new);
      isMessage = type.getName().equals("element");
    }

    private Converter converter(Type field) {
      return field.isPrimitive()
          ? new Value(Leaf.valueOf(field.getName().toUpperCase(Locale.ROOT)))
          : new Fields(field.asGroupType());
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
        prompt.add(new ChatMessage(text(Leaf.ROLE), text(Leaf.CONTENT)));
      }
    }
  }

  private final class Value extends PrimitiveConverter {
    private final Leaf leaf;
    private String[] dictionary = {};

    Value(Leaf leaf) {
      this.leaf = leaf;
    }

    /** The few values of these columns are decoded once for a row group. */
    @Override
    public boolean hasDictionarySupport() {
      return Set.of(Leaf.SOURCE, Leaf.DOMAIN, Leaf.ROLE, Leaf.INSTRUCTION, Leaf.VERIFIER)
          .contains(leaf);
    }

    @Override
    public void setDictionary(Dictionary entries) {
      dictionary = new String[entries.getMaxId() + 1];
      Arrays.setAll(dictionary, entry -> entries.decodeToBinary(entry).toStringUsingUTF8());
    }

    @Override
    public void addValueFromDictionary(int entry) {
      values.put(leaf, dictionary[entry]);
    }

    @Override
    public void addBinary(Binary value) {
      values.put(leaf, value.toStringUsingUTF8());
    }

    @Override
    public void addBoolean(boolean value) {
      values.put(leaf, value);
    }

    @Override
    public void addInt(int value) {
      values.put(leaf, value);
    }

    @Override
    public void addLong(long value) {
      values.put(leaf, value);
    }

    @Override
    public void addDouble(double value) {
      values.put(leaf, value);
    }
  }
}
