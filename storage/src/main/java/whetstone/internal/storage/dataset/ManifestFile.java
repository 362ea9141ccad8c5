package whetstone.internal.storage.dataset;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.CharMatcher;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.stream.Stream;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.storage.fs.Location;

/** Writes a {@link Manifest} with a checksum of its own, and refuses one that was edited. */
final class ManifestFile {
  private static final String CHECKSUM = "checksum";

  private ManifestFile() {}

  static void write(Location file, Manifest manifest) {
    ObjectNode json = (ObjectNode) Json.tree(manifest);
    try {
      // As a reader will see it: a float, say, comes back as a decimal.
      json.put(CHECKSUM, checksum(guarded(Json.parse(json.toString()))));
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
    file.write(json.toPrettyString() + "\n");
  }

  static Manifest read(Location file) {
    try {
      // Editors on Windows may put a byte order mark first.
      JsonNode json = Json.parse(CharMatcher.is('\uFEFF').trimLeadingFrom(file.read()));
      if (json.path("format_version").asInt() > Manifest.FORMAT_VERSION) {
        throw new InputException(
            "%s has format version %s. Upgrade Whetstone to read it."
                .formatted(file, json.path("format_version")));
      }
      if (!(json instanceof ObjectNode fields)) {
        throw refusal(file, "is not a Whetstone manifest");
      }
      // Not every manifest has these.
      fields.putIfAbsent("findings", Json.object());
      fields.putIfAbsent("revision", Json.tree(1));
      fields.putIfAbsent("verifiers", Json.object());
      Manifest manifest =
          Json.MAPPER
              .reader()
              .with(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
              .treeToValue(json, Manifest.class);
      requireConsistent(file, manifest);
      if (json.has(CHECKSUM)
          && !json.path(CHECKSUM).asText().equals(checksum(guarded(Json.tree(manifest))))) {
        throw refusal(file, "was edited: it differs from its own checksum");
      }
      return manifest;
    } catch (JsonProcessingException e) {
      throw refusal(file, "is not a Whetstone manifest: it was cut short or edited");
    }
  }

  /** Checks that the counts and shards agree, which also guards a manifest with no checksum. */
  private static void requireConsistent(Location file, Manifest manifest) {
    if (Stream.of(
            manifest.shards(),
            manifest.droppedShards(),
            manifest.domains().values(),
            manifest.reasons().values())
        .flatMap(Collection::stream)
        .anyMatch(Objects::isNull)) {
      throw refusal(file, "was edited: a shard or a count is null");
    }
    if (manifest.kept() != Shard.rows(manifest.shards())
        || manifest.dropped() != Shard.rows(manifest.droppedShards())
        || manifest.read() != manifest.kept() + manifest.dropped()
        || manifest.kept() != sum(manifest.domains())
        || manifest.dropped() != sum(manifest.reasons())) {
      throw refusal(file, "does not add up: its counts differ from its shards' rows");
    }
    requireInOrder(file, manifest.shards(), ShardWriter.KEPT);
    requireInOrder(file, manifest.droppedShards(), ShardWriter.DROPPED);
  }

  private static void requireInOrder(Location file, List<Shard> shards, String subfolder) {
    long last = -1;
    for (Shard shard : shards) {
      if (!shard.path().matches(subfolder + "/[^/]+") || shard.rows() < 0) {
        throw refusal(
            file, "lists %s, which is not a shard in %s/".formatted(shard.path(), subfolder));
      }
      Matcher name = ShardWriter.NAME.matcher(shard.path().substring(subfolder.length() + 1));
      if (name.matches()) {
        long order = Long.parseLong(name.group(1)) << 32 | Long.parseLong(name.group(2));
        if (order <= last) {
          throw refusal(file, "lists %s twice, or out of order".formatted(shard.path()));
        }
        last = order;
      }
    }
  }

  private static long sum(Map<String, Long> counts) {
    return counts.values().stream().mapToLong(Long::longValue).sum();
  }

  /** The fields that the checksum covers: those that every reader of this format version knows. */
  private static JsonNode guarded(JsonNode manifest) {
    return ((ObjectNode) manifest).remove(List.of("revision", "verifiers"));
  }

  /** A hash of the values alone, which no spacing, order of keys or spelling of numbers changes. */
  private static String checksum(JsonNode json) {
    List<Object> parts = new ArrayList<>();
    if (json.isObject()) {
      parts.add("object");
      json.propertyStream()
          .sorted(Map.Entry.comparingByKey())
          .forEach(field -> Collections.addAll(parts, field.getKey(), checksum(field.getValue())));
    } else if (json.isArray()) {
      parts.add("array");
      json.forEach(element -> parts.add(checksum(element)));
    } else if (json.isNumber() && Double.isFinite(json.doubleValue())) {
      Collections.addAll(parts, "number", json.decimalValue().stripTrailingZeros());
    } else {
      Collections.addAll(parts, json.isTextual() ? "string" : "literal", json.asText());
    }
    return Hashes.hex(parts.toArray());
  }

  static InputException refusal(Location file, String fault) {
    return new InputException(
        "%s %s. Restore it, or delete it and rerun the step that wrote it.".formatted(file, fault));
  }
}
