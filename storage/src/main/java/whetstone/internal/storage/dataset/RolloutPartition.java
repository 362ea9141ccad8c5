package whetstone.internal.storage.dataset;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.apache.parquet.schema.Type;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.storage.fs.ParquetFiles;

/**
 * Reads and writes the rollouts of one policy, sampling and seed, and their verdicts. Each task
 * writes to a folder of its own, so a driver lists tasks and never files.
 */
public record RolloutPartition(Location folder) implements Serializable {
  private static final String TOKEN_IDS = "token_ids";
  private static final String VISIBLE = "[^._].*\\.parquet";
  private static final Pattern CHECKSUMMED = Pattern.compile(".+\\.([0-9a-f]{32})\\.parquet");
  private static final MessageType ROLLOUTS =
      MessageTypeParser.parseMessageType(
          """
          message rollouts {
            required binary prompt (STRING);
            required int32 number;
            required binary response (STRING);
            required binary text (STRING);
            required int32 tokens;
            required group token_ids (LIST) { repeated group list { required int32 element; } }
            required binary finish_reason (STRING);
            required boolean imported;
          }""");
  private static final MessageType VERDICTS =
      MessageTypeParser.parseMessageType(
          """
          message verdicts {
            required binary id (STRING);
            required binary prompt (STRING);
            required int32 number;
            required binary response (STRING);
            required binary verifier (STRING);
            required int32 version;
            required binary options (STRING);
            optional boolean correct;
            required double reward;
            optional binary extracted (STRING);
            required binary status (STRING);
          }""");

  /** The tasks that have written here. */
  public List<String> tasks() {
    return Stream.of(ROLLOUTS, VERDICTS)
        .flatMap(table -> folder.resolve(table.getName()).children().stream())
        .filter(name -> !name.matches("[._].*"))
        .distinct()
        .toList();
  }

  /** Reads lazily. A file that cannot be read is given to {@code damaged}, and passed over. */
  public Iterator<StoredRollout> rollouts(String task, Consumer<Location> damaged) {
    return Iterators.transform(
        read(ROLLOUTS, task, damaged),
        row -> {
          row.putArray(TOKEN_IDS);
          return Json.MAPPER.convertValue(row, StoredRollout.class);
        });
  }

  public Iterator<StoredVerdict> verdicts(String task, Consumer<Location> damaged) {
    return Iterators.transform(
        read(VERDICTS, task, damaged), row -> Json.MAPPER.convertValue(row, StoredVerdict.class));
  }

  /**
   * Adds a file of rollouts and one of verdicts, each under a name that no other attempt at the
   * task can have.
   */
  public void publish(String task, List<StoredRollout> rollouts, List<StoredVerdict> verdicts) {
    write(ROLLOUTS, task, rollouts);
    write(VERDICTS, task, verdicts);
  }

  private Iterator<ObjectNode> read(MessageType table, String task, Consumer<Location> damaged) {
    Location files = folder.resolve(table.getName()).resolve(task);
    return Iterators.concat(
        Iterators.transform(
            Iterators.filter(files.children().iterator(), name -> name.matches(VISIBLE)),
            name -> read(files.resolve(name), damaged)));
  }

  /** Reads the files that were changed since {@code time}, to find those that are damaged. */
  void checkSince(long time, Consumer<Location> damaged) {
    for (String task : tasks()) {
      for (MessageType table : List.of(ROLLOUTS, VERDICTS)) {
        Location files = folder.resolve(table.getName()).resolve(task);
        for (FileStatus status : files.listing()) {
          String name = status.getPath().getName();
          if (name.matches(VISIBLE) && status.getModificationTime() >= time) {
            read(files.resolve(name), damaged);
          }
        }
      }
    }
  }

  /** These files are small, so one request fetches each. */
  private static Iterator<ObjectNode> read(Location file, Consumer<Location> damaged) {
    byte[] bytes = file.bytes();
    Matcher name = CHECKSUMMED.matcher(file.name());
    if (name.matches() && !name.group(1).equals(Hashes.content(bytes))) {
      damaged.accept(file);
      return Collections.emptyIterator();
    }
    try (ParquetRows<ObjectNode> rows =
        ParquetRows.asJson(file, bytes, column -> !column.equals(TOKEN_IDS))) {
      return Lists.newArrayList(rows).iterator();
    } catch (InputException unreadable) {
      damaged.accept(file);
      return Collections.emptyIterator();
    }
  }

  private void write(MessageType table, String task, List<?> rows) {
    if (rows.isEmpty()) {
      return;
    }
    ByteArrayOutputStream buffer = new ByteArrayOutputStream();
    try (ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(ParquetFiles.output(buffer))
            .withConf(new Configuration(ParquetFiles.SETTINGS))
            .withType(table)
            .withCompressionCodec(CompressionCodecName.ZSTD)
            .withStatisticsEnabled(false)
            .withSizeStatisticsEnabled(false)
            .build()) {
      for (Object row : rows) {
        writer.write(group(table, Json.tree(row)));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    byte[] bytes = buffer.toByteArray();
    String name = "%s.%s.parquet".formatted(UUID.randomUUID(), Hashes.content(bytes));
    folder.resolve(table.getName()).resolve(task).resolve(name).write(bytes);
  }

  private static Group group(MessageType table, JsonNode row) {
    Group group = new SimpleGroup(table);
    for (Type column : table.getFields()) {
      String name = column.getName();
      JsonNode value = row.path(name);
      if (!column.isPrimitive()) {
        Group list = group.addGroup(name);
        value.forEach(element -> list.addGroup(0).add(0, element.asInt()));
      } else if (!value.isNull()) {
        switch (column.asPrimitiveType().getPrimitiveTypeName()) {
          case INT32 -> group.add(name, value.asInt());
          case DOUBLE -> group.add(name, value.asDouble());
          case BOOLEAN -> group.add(name, value.asBoolean());
          default -> group.add(name, value.asText());
        }
      }
    }
    return group;
  }
}
