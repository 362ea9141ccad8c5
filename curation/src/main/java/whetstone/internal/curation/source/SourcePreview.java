package whetstone.internal.curation.source;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import whetstone.internal.core.Fields;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Settings;
import whetstone.internal.storage.fs.Location;

/**
 * What ingest would make of a file, for a user who has said nothing about it yet.
 *
 * @param found the fields that it would take, by the recipe key that names them. A part that rows
 *     keep under several names is left out, since naming one would lose the others
 * @param doubts why it cannot tell, by the key that the user must give
 * @param groupings fields with a few recurring values, which may be domains
 */
public record SourcePreview(
    Map<String, List<String>> found, Map<String, String> doubts, List<String> groupings) {
  private static final int MOST_DOMAINS = 20;

  /** How a refusal ends if a setting would lift it. */
  private static final Pattern REMEDY = Pattern.compile("(?s)(.* with )--([a-z-]+)\\.");

  /** One for each file that {@code path} names. */
  public static List<SourcePreview> of(
      Location path, boolean benchmark, Consumer<Location> skipped) {
    Source unsaid = source(path, Map.of());
    List<SourcePreview> previews = new ArrayList<>();
    for (Location file : unsaid.files(skipped)) {
      try (RecordReader records = RecordReader.open(file, unsaid.columns())) {
        previews.add(of(SourceFile.survey(file, records), benchmark));
      }
    }
    return previews;
  }

  private static SourcePreview of(FieldDetector survey, boolean benchmark) {
    List<String> fields =
        survey.records().stream()
            .flatMap(ObjectNode::propertyStream)
            .map(Map.Entry::getKey)
            .distinct()
            .toList();
    Map<String, String> doubts = new LinkedHashMap<>();
    // Nearly any value gets past one refusal, and on to the next.
    Map<String, String> standIns = new HashMap<>();
    while (true) {
      try {
        Map<String, List<String>> found =
            found(FieldLayout.find(source(survey.file(), standIns), survey, benchmark));
        found.keySet().removeAll(doubts.keySet());
        return new SourcePreview(
            found, doubts, fields.stream().filter(field -> groups(survey, field, found)).toList());
      } catch (InputException refusal) {
        Matcher remedy = REMEDY.matcher(String.valueOf(refusal.getMessage()));
        if (!remedy.matches()) {
          throw refusal;
        }
        String key = remedy.group(2);
        if (doubts.putIfAbsent(key, remedy.group(1) + key + ".") != null || fields.isEmpty()) {
          return new SourcePreview(Map.of(), doubts, List.of());
        }
        standIns.put(key, key.endsWith("-field") ? fields.get(0) : "0");
      }
    }
  }

  private static Map<String, List<String>> found(FieldLayout layout) {
    Map<String, List<String>> found = new LinkedHashMap<>();
    if (layout.prompt().stream().allMatch(spellings -> spellings.size() == 1)) {
      found.put("prompt-field", layout.prompt().stream().flatMap(List::stream).toList());
    }
    BiConsumer<String, List<String>> single =
        (key, spellings) -> {
          if (spellings.size() == 1) {
            found.put(key, spellings);
          }
        };
    single.accept("options-field", layout.options().lists());
    single.accept("answer-field", layout.answer());
    single.accept("solution-field", layout.solution());
    return found;
  }

  private static boolean groups(
      FieldDetector survey, String field, Map<String, List<String>> taken) {
    if (taken.values().stream().flatMap(List::stream).anyMatch(name -> Fields.sameName(name, field))
        || !survey.values(field).allMatch(JsonNode::isValueNode)) {
      return false;
    }
    long values = survey.values(field).distinct().count();
    return values > 1 && values <= Math.min(MOST_DOMAINS, survey.values(field).count() / 2);
  }

  private static Source source(Location path, Map<String, String> settings) {
    return Source.of(path, Settings.flags(settings), List.of());
  }
}
