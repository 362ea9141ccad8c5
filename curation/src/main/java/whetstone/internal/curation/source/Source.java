package whetstone.internal.curation.source;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.Serializable;
import java.util.Collection;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Settings;
import whetstone.internal.curation.dataset.Location;

/**
 * A user's file, and what they said about it. What they left unsaid is null or empty.
 *
 * @param where keeps a record only if each of these fields has one of its listed values
 * @param sample the size of a seeded sample to keep, or 0 for all
 */
public record Source(
    Location file,
    String name,
    String domain,
    @Nullable String verifier,
    @Nullable String instruction,
    List<String> promptFields,
    @Nullable String answerField,
    @Nullable String solutionField,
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
          "where",
          "sample");

  /** Reads {@link #KEYS}. */
  public static Source of(Location file, Settings settings, Collection<String> verifiers) {
    SortedMap<String, List<String>> where = new TreeMap<>();
    Settings filter = settings.block("where");
    filter.keys().forEach(field -> where.put(field, filter.texts(field)));
    return new Source(
        file,
        settings.text("name", file.name()),
        settings.text(
            "domain",
            settings.text("name", file.name().replaceFirst("(?i)\\.[a-z]+(\\.gz)?$", ""))),
        settings.has("verifier") ? settings.choice("verifier", verifiers) : null,
        settings.optionalText("instruction"),
        settings.texts("prompt-field"),
        settings.optionalText("answer-field"),
        settings.optionalText("solution-field"),
        where,
        settings.count("sample", 1, 0));
  }

  /** The settings that decide its rows: all but where the file lies. */
  public JsonNode settings() {
    return ((ObjectNode) Json.tree(this)).without("file");
  }

  Records records() {
    return Records.open(
        file,
        promptFields.isEmpty()
            ? Stream.concat(Layout.PROMPTS.stream(), Layout.VAGUE_PROMPTS.stream()).toList()
            : promptFields);
  }
}
