package whetstone.internal.jobs.export;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Streams;
import java.io.IOException;
import java.util.function.BiFunction;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import whetstone.internal.core.Json;
import whetstone.internal.core.Problem;
import whetstone.internal.storage.fs.Location;

/** JSON objects as the rows of a Parquet file. A field that a row lacks is null. */
public record ParquetTable(MessageType schema, Iterable<JsonNode> rows) {
  /** Each problem's row, made as it is wanted from the problem and its number. */
  public static Iterable<JsonNode> numbered(
      Iterable<Problem> problems, BiFunction<Problem, Long, JsonNode> row) {
    return () ->
        Streams.mapWithIndex(
                Streams.stream(problems),
                (problem, index) -> row.apply(requireNonNull(problem), index))
            .iterator();
  }

  /** Streams the rows to the file, which appears whole or not at all. */
  public void write(Location file) {
    file.publishParquet(this::write);
  }

  private void write(OutputFile file) throws IOException {
    try (ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(file)
            .withType(schema)
            .withCompressionCodec(CompressionCodecName.ZSTD)
            // Arrow cannot read a nested column of over 2 GB in one group, and tests can be large.
            .withRowGroupSize(32L << 20)
            .withMinRowCountForPageSizeCheck(1)
            .withMaxRowCountForPageSizeCheck(16)
            .withStatisticsEnabled(false)
            .build()) {
      for (JsonNode row : rows) {
        Group group = new SimpleGroup(schema);
        fill(group, row);
        writer.write(group);
      }
    }
  }

  private static void fill(Group group, JsonNode value) {
    if (LogicalTypeAnnotation.listType().equals(group.getType().getLogicalTypeAnnotation())) {
      value.forEach(element -> add(group.addGroup(0), 0, element));
      return;
    }
    for (int field = 0; field < group.getType().getFieldCount(); field++) {
      add(group, field, value.path(group.getType().getFieldName(field)));
    }
  }

  private static void add(Group group, int field, JsonNode value) {
    if (value.isNull() || value.isMissingNode()) {
      return;
    }
    Type type = group.getType().getType(field);
    if (!type.isPrimitive()) {
      fill(group.addGroup(field), value);
      return;
    }
    switch (type.asPrimitiveType().getPrimitiveTypeName()) {
      case BOOLEAN -> group.add(field, value.booleanValue());
      case INT64 -> group.add(field, value.longValue());
      case DOUBLE -> group.add(field, value.doubleValue());
      default -> group.add(field, Json.text(value));
    }
  }
}
