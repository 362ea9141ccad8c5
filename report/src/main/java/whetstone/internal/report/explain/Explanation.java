package whetstone.internal.report.explain;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;
import whetstone.internal.report.run.RunFolder;
import whetstone.internal.storage.fs.Location;

/** The answer of {@code explain}; docs/reference/explain.md describes its fields. */
public final class Explanation {
  private static final int LONGEST_PROMPT = 2000;

  /** What a terminal would obey, and the marks that reverse the text after them. */
  private static final Pattern CONTROLS =
      Pattern.compile("[\\p{Cc}\\u2028-\\u202e\\u2066-\\u2069&&[^\\n\\t]]");

  private final StepSequence route;
  private final ObjectNode json = Json.object();

  /** Finds the problem in a run folder or a dataset, by its id or its text. */
  public static Explanation of(Location folder, RunFolder.Layout layout, String typed) {
    List<ProblemQuery> readings = ProblemQuery.readings(typed);
    StepSequence route = StepSequence.of(folder, layout);
    for (ProblemQuery query : readings) {
      ProblemSearch search = ProblemSearch.of(route, query);
      if (search.best().count > 0) {
        return new Explanation(route, search);
      }
    }
    throw new InputException(
        inert(
            "No problem in %s has %s %s. Try a shorter piece of its text.%s"
                .formatted(
                    folder,
                    readings.size() > 1 ? "the id or text" : "the text",
                    ExplanationText.quote(typed),
                    route.warnings().stream().map(" "::concat).collect(Collectors.joining()))));
  }

  private Explanation(StepSequence route, ProblemSearch search) {
    this.route = route;
    ProblemSearch.Matches matches = search.best();
    json.put("matches", matches.count);
    ArrayNode stories = json.putArray("stories");
    ArrayNode candidates = json.putArray("candidates");
    json.set("warnings", Json.tree(route.warnings()));
    if (matches.differ && matches == search.partial) {
      RowHistory.of(route.entries(), matches.first)
          .values()
          .forEach(story -> candidates.add(heading(story)));
      return;
    }
    Map<RowKey, RowHistory> told = RowHistory.of(route.legs(), matches.first);
    Map<RowKey, RowHistory> survivors =
        new HashMap<>(
            RowHistory.of(
                route.legs(),
                told.values().stream()
                    .map(RowHistory::survivor)
                    .filter(place -> place != null && !told.containsKey(place))
                    .collect(Collectors.toSet())));
    survivors.putAll(told);
    told.values().forEach(story -> stories.add(tell(story, survivors.get(story.survivor()))));
  }

  private static ObjectNode heading(RowHistory story) {
    Problem problem = story.first().problem();
    ObjectNode heading = Json.object().put("id", problem.id());
    heading.set("origin", Json.tree(problem.origin()));
    return heading
        .put("file", story.file())
        .put("from", story.from())
        .put("source", problem.source())
        .put("domain", problem.domain())
        .put("text", RowHistory.text(story.first()))
        .put("verifier", problem.verifier())
        .put("answer", problem.answer());
  }

  private static ObjectNode ending(RowHistory story) {
    return heading(story)
        .put("outcome", story.outcome().name().toLowerCase(Locale.ROOT))
        .put("says", "It was %s.".formatted(ExplanationText.fate(story)));
  }

  private ObjectNode tell(RowHistory story, @Nullable RowHistory survivor) {
    ObjectNode told = ending(story);
    ArrayNode events = told.putArray("events");
    for (StepSequence.Leg leg : route.legs()) {
      if (leg instanceof StepSequence.Step step && story.rows.containsKey(step)) {
        // The two sides of a split say the same.
        if (!(step.kind().equals("held-out") && story.hasPassed("split"))) {
          events.add(event(step, requireNonNull(story.rows.get(step))));
        }
      } else if (leg instanceof StepSequence.Stage stage && story.stages.containsKey(stage)) {
        events.add(event(stage, requireNonNull(story.stages.get(stage))));
      }
    }
    return survivor == null ? told : told.set("survivor", ending(survivor));
  }

  private static ObjectNode event(StepSequence.Step step, Row row) {
    ObjectNode event =
        Json.object()
            .put("folder", step.name())
            .put("step", step.kind())
            .put("kept", row.drop() == null);
    if (row.drop() != null) {
      event.put("reason", row.drop().reason()).set("evidence", row.evidence());
    }
    if (step.kind().equals("estimate") && row.problem().estimate() != null) {
      event.set("estimate", Json.tree(row.problem().estimate()));
    }
    Double cut = null;
    if (step.kind().equals("select")) {
      cut = SelectionCutoff.of(step.dataset(), row);
      event.put("score", row.problem().score()).put("cut", cut);
    }
    return event.put("says", ExplanationText.of(step, row, cut));
  }

  private static ObjectNode event(StepSequence.Stage stage, ProblemRewards rewards) {
    ObjectNode event =
        Json.object()
            .put("folder", "stages/" + stage.name())
            .put("step", stage.external() ? "export" : "train")
            .put("draws", rewards.draws());
    if (rewards.draws() > 0) {
      event
          .putObject("reward")
          .put("mean", rewards.mean())
          .put("first", rewards.first())
          .put("last", rewards.last());
    }
    return event.put("says", ExplanationText.of(stage, rewards));
  }

  public String json() {
    return inert(json.toString());
  }

  public String text() {
    StringBuilder text = new StringBuilder();
    long matches = json.path("matches").asLong();
    int shown = json.path("stories").size() + json.path("candidates").size();
    if (matches > 1) {
      text.append(
          String.format(
              Locale.ROOT,
              "%,d rows match%s.%s\n\n",
              matches,
              shown < matches ? "; these are the first " + shown : "",
              json.path("candidates").isEmpty() ? "" : " Give one's id, or more of its text."));
    }
    for (JsonNode row : json.path("candidates")) {
      text.append(
          "%s  %s\n  %s, answer %s\n"
              .formatted(
                  line(row, "id"),
                  line(row, "from"),
                  ExplanationText.quote(line(row, "text")),
                  ExplanationText.quote(line(row, "answer"))));
    }
    text.append(
        json.path("stories")
            .valueStream()
            .map(Explanation::text)
            .collect(Collectors.joining("\n")));
    json.path("warnings").forEach(warning -> text.append("\nWarning: " + warning.asText() + "\n"));
    return inert(text.toString());
  }

  private static String text(JsonNode story) {
    StringBuilder text = new StringBuilder("Problem " + line(story, "id") + "\n");
    text.append(StringUtils.abbreviate(story.path("text").asText(), LONGEST_PROMPT).indent(4));
    if (!line(story, "answer").isEmpty()) {
      text.append(
          "Answer: %s (%s verifier)\n"
              .formatted(ExplanationText.quote(line(story, "answer")), line(story, "verifier")));
    }
    text.append(
        "From:   %s (source %s, domain %s)\n\n"
            .formatted(line(story, "from"), line(story, "source"), line(story, "domain")));
    JsonNode events = story.path("events");
    int width =
        events.valueStream().mapToInt(each -> line(each, "folder").length()).max().orElse(0);
    for (JsonNode event : events) {
      text.append(StringUtils.rightPad(line(event, "folder"), width + 2));
      text.append(line(event, "says")).append('\n');
    }
    text.append('\n').append(line(story, "says")).append('\n');
    JsonNode survivor = story.path("survivor");
    if (survivor.isObject()) {
      text.append(
          "The copy that survived is %s, from %s: %s. %s\n"
              .formatted(
                  line(survivor, "id"),
                  line(survivor, "from"),
                  ExplanationText.quote(line(survivor, "text")),
                  line(survivor, "says")));
    }
    return text.toString();
  }

  private static String line(JsonNode node, String field) {
    return StringUtils.normalizeSpace(node.path(field).asText());
  }

  /** Spells controls out as JSON does, so that it serves for both outputs. */
  private static String inert(String text) {
    return CONTROLS
        .matcher(text)
        .replaceAll(control -> "\\\\u%04x".formatted((int) control.group().charAt(0)));
  }
}
