package whetstone.internal.curation.source;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Strings;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Settings;
import whetstone.internal.curation.hub.HubAddress;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.curation.storage.OwnedFolder;

/**
 * A user's file, folder or glob, and what they said about it. What they left unsaid is null or
 * empty.
 *
 * @param firstOption the number of the first option, where answers number them
 * @param where keeps a record only if each of these fields has one of its listed values
 * @param sample the size of a seeded sample to keep, or 0 for all
 */
public record Source(
    Location file,
    @Nullable String name,
    @Nullable String domain,
    @Nullable String verifier,
    @Nullable String instruction,
    List<String> promptFields,
    @Nullable String answerField,
    @Nullable String solutionField,
    @Nullable String optionsField,
    @Nullable String domainField,
    @Nullable Integer firstOption,
    Quality quality,
    SortedMap<String, List<String>> where,
    int sample)
    implements Serializable {
  public static final List<String> KEYS =
      List.of(
          "name",
          "domain",
          "verifier",
          "instruction",
          "prompt-field",
          "answer-field",
          "solution-field",
          "options-field",
          "domain-field",
          "first-option",
          "keep",
          "drop",
          "max-prompt-chars",
          "where",
          "sample");

  /** What {@code datasets} saves beside its rows. */
  private static final Pattern BOOKKEEPING =
      Pattern.compile("dataset_(infos?|dict)\\.json|state\\.json|cache-\\p{XDigit}{16}.*\\.arrow");

  private static final Pattern SHARD_NUMBER = Pattern.compile("[-_]\\d+[-_]of[-_]\\d+.*");
  private static final Pattern NAMELESS =
      Pattern.compile("data|part-\\d.*|(?:shard|chunk)?[-_]?\\d+");

  /** Reads {@link #KEYS}. */
  public static Source of(Location file, Settings settings, Collection<String> verifiers) {
    SortedMap<String, List<String>> where = new TreeMap<>();
    Settings filter = settings.block("where");
    filter.keys().forEach(field -> where.put(field, filter.texts(field)));
    return new Source(
        file,
        settings.optionalText("name"),
        settings.optionalText("domain"),
        settings.has("verifier") ? settings.choice("verifier", verifiers) : null,
        settings.optionalText("instruction"),
        settings.texts("prompt-field"),
        settings.optionalText("answer-field"),
        settings.optionalText("solution-field"),
        settings.optionalText("options-field"),
        settings.optionalText("domain-field"),
        settings.has("first-option")
            ? Integer.valueOf(settings.choice("first-option", List.of("0", "1")))
            : null,
        Quality.of(settings),
        where,
        settings.count("sample", 1, 0));
  }

  /** The settings that decide its rows: all but where the file lies. */
  public ObjectNode settings() {
    return ((ObjectNode) Json.tree(this)).without("file");
  }

  /** The files that may hold rows, in order. */
  List<Location> files(Consumer<Location> skipped) {
    HubAddress onHub = HubAddress.matches(file) ? HubAddress.of(file) : null;
    if (file.exists() && !file.isFolder()) {
      return List.of(file);
    }
    if (OwnedFolder.isOurs(file)) {
      throw new InputException(
          file + " is Whetstone's own output. Name the files that it was made from.");
    }
    List<Location> found = file.files(folder -> !OwnedFolder.isOurs(folder));
    List<Location> files = new ArrayList<>();
    for (Location each : found) {
      if (BOOKKEEPING.matcher(each.name()).matches()) {
        continue;
      }
      if (Format.find(each).isEmpty() || each.isFolder() || each.size() == 0) {
        skipped.accept(each);
      } else {
        files.add(each);
      }
    }
    if (found.isEmpty() && !file.exists()) {
      throw new InputException(file + " does not exist.");
    }
    if (onHub != null) {
      Splits.check(file, onHub.path(), files);
    }
    return files;
  }

  /**
   * Opens each of its files once, in order, for {@code reader} to read the start of.
   *
   * @param skipped hears of those in a folder that hold no rows
   */
  <T> List<T> open(Consumer<Location> skipped, BiFunction<Location, Records, T> reader) {
    List<T> read = new ArrayList<>();
    for (Location part : files(skipped)) {
      try (Records records = Records.open(part, columns())) {
        if (part.equals(file) || records.hasNext()) {
          read.add(reader.apply(part, records));
        } else {
          skipped.accept(part);
        }
      }
    }
    if (read.isEmpty()) {
      throw new InputException(
          file + " has no JSONL, JSON, CSV, TSV, Parquet or Arrow file with rows.");
    }
    return read;
  }

  /** What one of its files is called: its path from the folder, or from where the glob starts. */
  String path(Location part) {
    // Nearly every dataset on the hub has a file of the same name.
    if (HubAddress.matches(part)) {
      HubAddress address = HubAddress.of(part);
      return address.repository() + "/" + address.path();
    }
    if (part.equals(file)) {
      return part.name();
    }
    int shared = Strings.commonPrefix(file.address() + "/", part.address()).lastIndexOf('/');
    return part.address().substring(shared + 1);
  }

  /** The domain of one of its files. Shards of one corpus share theirs. */
  String domain(Location part) {
    if (domain != null || name != null) {
      return requireNonNullElse(domain, name);
    }
    if (HubAddress.matches(part)) {
      return HubAddress.of(part).name();
    }
    if (part.equals(file)) {
      return Format.stem(part);
    }
    String stem = withoutShardNumber(Format.stem(part));
    return isNameless(stem) ? part.parent().name() : stem;
  }

  static String withoutShardNumber(String stem) {
    return SHARD_NUMBER.matcher(stem).replaceFirst("");
  }

  static boolean isNameless(String stem) {
    return NAMELESS.matcher(stem).matches();
  }

  /** Names of which a table's header has at least one. */
  List<String> columns() {
    return promptFields.isEmpty()
        ? Stream.of(Layout.PROMPTS, Layout.VAGUE_PROMPTS, Layout.RARE_PROMPTS)
            .flatMap(List::stream)
            .toList()
        : promptFields;
  }
}
