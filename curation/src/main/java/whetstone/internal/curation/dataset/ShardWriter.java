package whetstone.internal.curation.dataset;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.Hashes;
import whetstone.internal.curation.Row;

/** Writes one task's kept and dropped rows in one pass, to files named by its attempt. */
public final class ShardWriter {
  static final String KEPT = "data";
  static final String DROPPED = "dropped";
  static final Pattern NAME = Pattern.compile("part-\\d{5,}-\\d{4,}-a\\d+\\.parquet");

  /** A shard is the unit of parallel work for the next step. */
  public static final int MOST_ROWS = 50_000;

  private static final long MOST_BYTES = 256L << 20;
  private static final long ROW_GROUP_BYTES = 32L << 20;

  private final Location folder;
  private final int task;
  private final long attempt;

  public ShardWriter(Location folder, int task, long attempt) {
    this.folder = folder;
    this.task = task;
    this.attempt = attempt;
  }

  public Part write(Iterator<Row> rows) throws IOException {
    Map<String, Long> domains = new TreeMap<>();
    Map<String, Long> reasons = new TreeMap<>();
    Map<String, Long> totals = new TreeMap<>();
    long digest = 0;
    Side kept = new Side(KEPT, Columns.KEPT);
    Side dropped = new Side(DROPPED, Columns.DROPPED);
    try (kept;
        dropped) {
      while (rows.hasNext()) {
        Row row = rows.next();
        ObjectNode columns = row.columns();
        digest += Hashes.seed(columns);
        if (row.drop() != null) {
          dropped.write(columns);
          reasons.merge(row.drop().reason(), 1L, Long::sum);
          continue;
        }
        kept.write(columns);
        domains.merge(row.problem().domain(), 1L, Long::sum);
        if (row.problem().estimate() != null) {
          for (String count : List.of("rollouts", "passes", "truncated", "undecided")) {
            totals.merge(count, columns.path(count).asLong(), Long::sum);
          }
        }
      }
    }
    return new Part(kept.shards, dropped.shards, domains, reasons, totals, digest);
  }

  /** The kept or the dropped shards. */
  private final class Side implements Closeable {
    private final String subfolder;
    private final MessageType schema;
    private final List<Shard> shards = new ArrayList<>();
    private @Nullable ParquetWriter<Group> writer;
    private long rows;

    Side(String subfolder, MessageType schema) {
      this.subfolder = subfolder;
      this.schema = schema;
    }

    void write(ObjectNode columns) throws IOException {
      if (writer == null) {
        writer =
            ExampleParquetWriter.builder(folder.resolve(path()).parquetOutput())
                .withConf(new Configuration(Location.HADOOP))
                .withType(schema)
                .withCompressionCodec(CompressionCodecName.ZSTD)
                .withRowGroupSize(ROW_GROUP_BYTES)
                // By default sizes are checked after 100 rows, too late for rows of megabytes.
                .withMinRowCountForPageSizeCheck(1)
                .withMaxRowCountForPageSizeCheck(16)
                .withStatisticsTruncateLength(64)
                .build();
      }
      Group group = new SimpleGroup(schema);
      fill(group, columns);
      writer.write(group);
      if (++rows == MOST_ROWS || writer.getDataSize() >= MOST_BYTES) {
        close();
      }
    }

    private String path() {
      return String.format(
          Locale.ROOT, "%s/part-%05d-%04d-a%d.parquet", subfolder, task, shards.size(), attempt);
    }

    @Override
    public void close() throws IOException {
      if (writer != null) {
        writer.close();
        writer = null;
        shards.add(new Shard(path(), rows, folder.resolve(path()).checksum()));
        rows = 0;
      }
    }
  }

  private static void fill(Group group, JsonNode object) {
    for (Type field : group.getType().getFields()) {
      String name = field.getName();
      JsonNode value = object.path(name);
      if (value.isArray()) {
        Group list = group.addGroup(name);
        value.forEach(element -> fill(list.addGroup("list").addGroup("element"), element));
      } else if (value.isObject()) {
        fill(group.addGroup(name), value);
      } else if (!value.isNull()) {
        switch (field.asPrimitiveType().getPrimitiveTypeName()) {
          case INT32 -> group.add(name, value.asInt());
          case INT64 -> group.add(name, value.asLong());
          case DOUBLE -> group.add(name, value.asDouble());
          default -> group.add(name, value.asText());
        }
      }
    }
  }
}
