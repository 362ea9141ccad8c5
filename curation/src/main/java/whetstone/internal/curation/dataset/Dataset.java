package whetstone.internal.curation.dataset;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import com.google.common.collect.Iterators;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import whetstone.internal.curation.Hashes;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Problem;
import whetstone.internal.curation.Row;

/** A finished dataset: a folder, and the manifest that says which of its shards count. */
public record Dataset(Location folder, Manifest manifest) {
  /** Whether the folder has a dataset's manifest. */
  public static boolean isIn(Location folder) {
    return folder.isFolder() && folder.resolve(Manifest.FILE).exists();
  }

  /** Opens a dataset that the user named. */
  public static Dataset open(Location folder) {
    Location file = folder.resolve(Manifest.FILE);
    if (!folder.exists()) {
      throw new InputException(folder + " does not exist.");
    }
    if (!folder.isFolder() || !file.exists()) {
      throw new InputException(
          "%s is not a finished dataset: it has no %s. Make one with ingest, or rerun the step that wrote it."
              .formatted(folder, Manifest.FILE));
    }
    try {
      JsonNode json = Json.parse(file.read());
      if (json.path("format_version").asInt() > Manifest.FORMAT_VERSION) {
        throw new InputException(
            "%s has format version %s. Upgrade Whetstone to read it."
                .formatted(file, json.path("format_version")));
      }
      if (json instanceof ObjectNode fields) {
        // Not every manifest has them.
        fields.putIfAbsent("findings", Json.object());
      }
      Manifest manifest =
          Json.MAPPER
              .reader()
              .with(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
              .treeToValue(json, Manifest.class);
      if (manifest == null
          || manifest.kept() != rows(manifest.shards())
          || manifest.dropped() != rows(manifest.droppedShards())) {
        throw new InputException(
            file
                + " does not add up: its counts differ from its shards' rows. Delete it and rerun its step.");
      }
      return new Dataset(folder, manifest);
    } catch (JsonProcessingException e) {
      throw new InputException(file + " is not a Whetstone manifest.", e);
    }
  }

  /**
   * The dataset in {@code folder}, if {@code step} has already made it and its shards are there.
   */
  public static Optional<Dataset> finished(Location folder, Step step) {
    if (!folder.resolve(Manifest.FILE).exists()) {
      return Optional.empty();
    }
    Dataset dataset = open(folder);
    boolean whole =
        Stream.concat(dataset.manifest.shards().stream(), dataset.manifest.droppedShards().stream())
            .allMatch(shard -> folder.resolve(shard.path()).exists());
    return whole && dataset.manifest.key().equals(step.key())
        ? Optional.of(dataset)
        : Optional.empty();
  }

  /** Makes {@code folder} ours and unfinished, ready for {@link ShardWriter}s. */
  public static void begin(Location folder, Step step) {
    OwnedFolder.claim(folder, step.name());
    folder.resolve(Manifest.FILE).delete();
    deleteShardsBut(folder, List.of());
  }

  /**
   * Finishes a dataset from the parts that succeeded, in order, and deletes other attempts' files.
   */
  public static Dataset commit(Location folder, Step step, List<Part> parts, ObjectNode findings) {
    List<Shard> kept = parts.stream().flatMap(part -> part.shards().stream()).toList();
    List<Shard> dropped = parts.stream().flatMap(part -> part.droppedShards().stream()).toList();
    deleteShardsBut(
        folder,
        Stream.concat(kept.stream(), dropped.stream())
            .map(Shard::path)
            .collect(Collectors.toSet()));
    Manifest manifest =
        new Manifest(
            Manifest.FORMAT_VERSION,
            step.name(),
            step.settings(),
            step.inputs(),
            step.key(),
            Hashes.hex(step.key(), parts.stream().mapToLong(Part::digest).sum()),
            rows(kept) + rows(dropped),
            rows(kept),
            rows(dropped),
            sum(parts, Part::domains),
            sum(parts, Part::reasons),
            sum(parts, Part::totals),
            kept,
            dropped,
            findings);
    folder.resolve(Manifest.FILE).publish(Json.tree(manifest).toPrettyString() + "\n");
    return new Dataset(folder, manifest);
  }

  public String fingerprint() {
    return manifest.fingerprint();
  }

  public long size() {
    return manifest.kept();
  }

  /** The kept rows in order, read lazily. */
  public Iterable<Problem> problems() {
    return Iterables.transform(rowsOf(manifest.shards()), Row::problem);
  }

  /** The rows of some of its shards in order, read lazily. */
  public Iterable<Row> rowsOf(List<Shard> shards) {
    return () ->
        Iterators.concat(
            Iterators.transform(
                shards.iterator(), shard -> new Slice(folder, shard, 0, shard.rows()).rows()));
  }

  /** The kept rows in order, in runs of at most {@code longest}. */
  public List<Slice> slices(long longest) {
    List<Slice> slices = new ArrayList<>();
    for (Shard shard : manifest.shards()) {
      for (long from = 0; from < shard.rows(); from += longest) {
        slices.add(new Slice(folder, shard, from, Math.min(shard.rows(), from + longest)));
      }
    }
    return slices;
  }

  private static long rows(List<Shard> shards) {
    return shards.stream().mapToLong(Shard::rows).sum();
  }

  private static SortedMap<String, Long> sum(
      List<Part> parts, Function<Part, Map<String, Long>> counts) {
    SortedMap<String, Long> sums = new TreeMap<>();
    parts.forEach(
        part -> counts.apply(part).forEach((name, count) -> sums.merge(name, count, Long::sum)));
    return sums;
  }

  private static void deleteShardsBut(Location folder, Collection<String> listed) {
    for (String side : List.of(ShardWriter.KEPT, ShardWriter.DROPPED)) {
      for (String name : folder.resolve(side).children()) {
        if ((ShardWriter.NAME.matcher(name).matches() || Draft.isName(name))
            && !listed.contains(side + "/" + name)) {
          folder.resolve(side).resolve(name).delete();
        }
      }
    }
  }
}
