package whetstone.internal.storage.dataset;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Json;

/**
 * Identifies a step by everything that decides its output. A finished step with the same key need
 * not run again.
 *
 * @param version raised whenever the same settings and inputs would give another result
 * @param inputs fingerprints of the files, datasets and models that it reads
 */
public record StepSpec(String name, int version, JsonNode settings, List<String> inputs) {
  public StepSpec(String name, int version, Object settings, String... inputs) {
    this(name, version, Json.tree(settings), List.of(inputs));
  }

  public String key() {
    return Hashes.hex(name, version, settings, inputs);
  }
}
