package whetstone.internal.curation.source;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import whetstone.internal.core.InputException;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.storage.hub.HubAddress;

/** Keeps the splits and configurations of a dataset on the hub from being mixed by accident. */
final class HubSplitCheck {
  private static final int MAX_CHOICES = 12;

  /** The words by which {@code datasets} tells a file's split. */
  private static final Map<String, List<String>> WORDS =
      Map.of(
          "train", List.of("train", "training"),
          "validation", List.of("validation", "valid", "dev", "val"),
          "test", List.of("test", "testing", "eval", "evaluation"));

  private HubSplitCheck() {}

  /**
   * Refuses a mixture. A folder must hold the shards of one split, since a dataset card may call
   * any file a split. A glob may match any files of one split, or of several splits that it names.
   */
  static void check(Location named, String path, List<Location> files) {
    Set<String> choices = new TreeSet<>(Lists.transform(files, HubSplitCheck::shardGlob));
    Set<String> splits = files.stream().map(HubSplitCheck::split).collect(Collectors.toSet());
    boolean deliberate =
        !named.exists() && (splits.size() == 1 || splits(path).containsAll(splits));
    if (choices.size() > 1 && !deliberate) {
      int more = choices.size() - MAX_CHOICES;
      throw new InputException(
          "%s holds several splits or configurations, which must not be mixed by accident. Name one, or a glob within one split: %s%s."
              .formatted(
                  named,
                  choices.stream().limit(MAX_CHOICES).collect(Collectors.joining(", ")),
                  more > 0 ? ", and " + more + " more" : ""));
    }
  }

  /** The file, or a glob of all the shards that it is one of. */
  private static String shardGlob(Location file) {
    String stem = FileFormat.stem(file);
    String shared = Source.withoutShardNumber(stem);
    String shards = shared.equals(stem) ? stem : stem.substring(0, shared.length() + 1) + "*";
    return file.parent().resolve(Source.isGenericName(stem) ? "*" : shards)
        + file.name().substring(stem.length());
  }

  /** Returns the split that the innermost part of the path names, or an empty string. */
  private static String split(Location file) {
    return Lists.reverse(List.of(HubAddress.of(file).path().split("/", -1))).stream()
        .map(name -> String.join("+", splits(name)))
        .filter(split -> !split.isEmpty())
        .findFirst()
        .orElse("");
  }

  private static Set<String> splits(String name) {
    List<String> words = List.of(name.toLowerCase(Locale.ROOT).split("[^a-z]+", -1));
    return new TreeSet<>(
        Maps.filterValues(WORDS, own -> !Collections.disjoint(own, words)).keySet());
  }
}
