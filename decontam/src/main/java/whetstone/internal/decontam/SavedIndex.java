package whetstone.internal.decontam;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.lucene.util.Version;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.curation.text.TokenizedText;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.storage.fs.OwnedFolder;

/**
 * Saves a benchmark index in a folder and opens it again; docs/reference/decontam.md gives the
 * format. The items are kept as JSON, so that any later release can rebuild Lucene's files.
 *
 * @param files null if another analyzer or another Lucene wrote them
 * @param embedding the fingerprint of the model that made its vectors; empty if it has none
 */
public record SavedIndex(List<BenchmarkItem> items, @Nullable IndexFiles files, String embedding) {
  public static final String KIND = "index";

  private static final int FORMAT_VERSION = 1;
  private static final String MANIFEST = "index.json";
  private static final String ITEMS = "items.jsonl";
  private static final String LUCENE = "lucene/";
  private static final String BUILDER =
      "tokens %d, fields %d, lucene %d"
          .formatted(TokenizedText.VERSION, IndexFiles.VERSION, Version.LATEST.major);

  public static boolean isIn(Location folder) {
    return folder.isFolder() && OwnedFolder.isOurs(folder) && folder.resolve(MANIFEST).exists();
  }

  /** Writes the index, with its manifest last. */
  public static void save(IndexFiles index, String embedding, Location folder) {
    OwnedFolder.claim(folder, KIND);
    folder.resolve(MANIFEST).delete();
    folder.resolve(LUCENE).delete();
    Map<String, byte[]> files = new TreeMap<>();
    index.files().forEach((name, bytes) -> files.put(LUCENE + name, bytes));
    files.put(
        ITEMS,
        index.items().stream()
            .map(item -> Json.tree(item) + "\n")
            .collect(Collectors.joining())
            .getBytes(UTF_8));
    ObjectNode manifest =
        Json.object()
            .put("format_version", FORMAT_VERSION)
            .put("builder", BUILDER)
            .put("embedding", embedding);
    ObjectNode checksums = manifest.putObject("files");
    files.forEach(
        (name, bytes) -> {
          folder.resolve(name).write(bytes);
          checksums.put(name, Hashes.content(bytes));
        });
    manifest.put("checksum", checksum(manifest));
    folder.resolve(MANIFEST).write(manifest.toPrettyString() + "\n");
  }

  public static SavedIndex open(Location folder) {
    try {
      JsonNode manifest = Json.parse(folder.resolve(MANIFEST).read());
      if (manifest.path("format_version").asInt() > FORMAT_VERSION) {
        throw new InputException(
            "%s has format version %s. Upgrade Whetstone to read it."
                .formatted(folder, manifest.path("format_version")));
      }
      if (manifest.has("checksum")
          && !manifest.path("checksum").asText().equals(checksum(manifest))) {
        throw new InputException(
            folder.resolve(MANIFEST)
                + " was edited: it differs from its own checksum. Build the index again.");
      }
      List<BenchmarkItem> items = new ArrayList<>();
      for (String line :
          Splitter.on('\n')
              .omitEmptyStrings()
              .split(new String(read(folder, ITEMS, manifest), UTF_8))) {
        items.add(Json.MAPPER.readValue(line, BenchmarkItem.class));
      }
      String builder = manifest.path("builder").asText();
      if (!withoutFields(builder).equals(withoutFields(BUILDER))) {
        return new SavedIndex(items, null, "");
      }
      Map<String, byte[]> files = new TreeMap<>();
      for (Map.Entry<String, JsonNode> file : manifest.path("files").properties()) {
        if (file.getKey().startsWith(LUCENE)) {
          files.put(
              file.getKey().substring(LUCENE.length()), read(folder, file.getKey(), manifest));
        }
      }
      IndexFiles stored = new IndexFiles(items, files);
      return new SavedIndex(
          items,
          builder.equals(BUILDER) ? stored : stored.rebuilt(),
          manifest.path("embedding").asText());
    } catch (JsonProcessingException e) {
      throw new InputException(
          folder.resolve(MANIFEST) + " is not a Whetstone index's manifest. Build the index again.",
          e);
    }
  }

  /** Files with other fields can still be read, and their vectors are worth keeping. */
  private static String withoutFields(String builder) {
    return builder.replaceFirst("fields \\d+", "");
  }

  /** Leaves out {@code builder}, since changing it only causes the index to be rebuilt. */
  private static String checksum(JsonNode manifest) {
    Map<String, String> files = new TreeMap<>();
    manifest.path("files").forEachEntry((name, checksum) -> files.put(name, checksum.asText()));
    return Hashes.hex(manifest.path("embedding").asText(), Json.tree(files));
  }

  private static byte[] read(Location folder, String name, JsonNode manifest) {
    Location file = folder.resolve(name);
    if (file.exists()) {
      byte[] bytes = file.bytes();
      if (Hashes.content(bytes).equals(manifest.path("files").path(name).asText())) {
        return bytes;
      }
    }
    throw new InputException(
        file + " is missing or differs from its checksum. Build the index again.");
  }
}
