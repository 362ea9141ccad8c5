package whetstone.internal.storage.dataset;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.SortedMap;
import whetstone.internal.core.Json;

/**
 * The contents of a dataset's {@code manifest.json}; docs/reference/datasets.md describes each
 * field.
 */
public record Manifest(
    int formatVersion,
    String step,
    JsonNode settings,
    List<String> inputs,
    String key,
    String fingerprint,
    int revision,
    JsonNode verifiers,
    long read,
    long kept,
    long dropped,
    SortedMap<String, Long> domains,
    SortedMap<String, Long> reasons,
    SortedMap<String, Long> totals,
    List<Shard> shards,
    List<Shard> droppedShards,
    ObjectNode findings) {

  static final int FORMAT_VERSION = 1;
  public static final String FILE = "manifest.json";

  /** What {@code --json} prints. */
  public ObjectNode summary() {
    return ((ObjectNode) Json.tree(this))
        .retain("step", "read", "kept", "dropped", "domains", "reasons", "totals")
        .setAll(findings);
  }
}
