package whetstone.internal.report.explain;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Drop;
import whetstone.internal.core.Json;
import whetstone.internal.core.Origin;
import whetstone.internal.core.Row;
import whetstone.internal.curation.source.RecordReader;

/** What happened to one row. */
final class RowHistory {
  /** The one that says most comes first. */
  enum Outcome {
    TRAINED,
    EXPORTED,
    SELECTED,
    HELD_OUT,
    DROPPED,
    KEPT
  }

  final RowKey place;

  /** The row as each step that read it left it. */
  final Map<StepSequence.Step, Row> rows = new LinkedHashMap<>();

  /** Its rewards in each stage that had it among its problems. */
  final Map<StepSequence.Stage, ProblemRewards> stages = new LinkedHashMap<>();

  private RowHistory(RowKey place) {
    this.place = place;
  }

  /** The stories of several rows, for one reading of the route. */
  static Map<RowKey, RowHistory> of(List<? extends StepSequence.Leg> legs, Set<RowKey> places) {
    Map<RowKey, RowHistory> stories = new LinkedHashMap<>();
    places.forEach(place -> stories.put(place, new RowHistory(place)));
    for (StepSequence.Leg leg : legs) {
      if (leg instanceof StepSequence.Step step) {
        RowLookup.rows(step, places)
            .forEach((place, row) -> requireNonNull(stories.get(place)).rows.put(step, row));
      } else if (leg instanceof StepSequence.Stage stage) {
        List<RowHistory> members =
            stories.values().stream().filter(story -> story.isIn(stage)).toList();
        Map<String, ProblemRewards> rewards =
            ProblemRewards.read(
                stage.rewards(),
                members.stream().map(story -> story.place.id()).collect(Collectors.toSet()));
        members.forEach(
            story ->
                story.stages.put(
                    stage, rewards.getOrDefault(story.place.id(), ProblemRewards.NONE)));
      }
    }
    return stories;
  }

  private boolean isIn(StepSequence.Stage stage) {
    return rows.entrySet().stream()
        .anyMatch(
            row ->
                row.getKey().dataset().equals(stage.problems()) && row.getValue().drop() == null);
  }

  boolean hasPassed(String kind) {
    return rows.keySet().stream().anyMatch(step -> step.kind().equals(kind));
  }

  Row first() {
    return rows.values().iterator().next();
  }

  /** The user's file, if the route goes back to the ingest that read it. */
  @Nullable String file() {
    StepSequence.Step step = rows.keySet().iterator().next();
    return step.file(place.origin()).orElse(null);
  }

  /** Such as {@code train.jsonl, line 7}. */
  String from() {
    String file = file();
    Origin origin = place.origin();
    return file == null
        ? "record %d of input %d".formatted(origin.position(), origin.input())
        : "%s, %s %d".formatted(file, RecordReader.unit(file), origin.position());
  }

  /** The row that dedupe kept in its place, if any. */
  @Nullable RowKey survivor() {
    return rows.values().stream()
        .map(Row::evidence)
        .filter(evidence -> evidence.has("duplicate_of"))
        .map(
            evidence ->
                new RowKey(
                    evidence.path("duplicate_of").asText(),
                    Json.MAPPER.convertValue(evidence.path("origin"), Origin.class),
                    false))
        .findFirst()
        .orElse(null);
  }

  Outcome outcome() {
    return Arrays.stream(Outcome.values())
        .filter(outcome -> !where(outcome).isEmpty())
        .findFirst()
        .orElse(Outcome.KEPT);
  }

  /** The stages or steps that give it this outcome. */
  List<String> where(Outcome outcome) {
    List<String> names = new ArrayList<>();
    rows.forEach(
        (step, row) -> {
          if (outcome(step, row.drop()) == outcome) {
            names.add(outcome == Outcome.SELECTED ? "warm-up" : step.name());
          }
        });
    stages.forEach(
        (stage, rewards) -> {
          if (outcome(stage, rewards) == outcome) {
            names.add(stage.name());
          }
        });
    return names;
  }

  private static Outcome outcome(StepSequence.Stage stage, ProblemRewards rewards) {
    if (rewards.draws() > 0) {
      return Outcome.TRAINED;
    }
    return stage.external() ? Outcome.EXPORTED : Outcome.SELECTED;
  }

  private static Outcome outcome(StepSequence.Step step, @Nullable Drop drop) {
    if (drop != null) {
      if (drop.reason().equals("held_out")) {
        return Outcome.HELD_OUT;
      }
      // A stage that passes over a problem leaves it for the next; one that finds a leak does not.
      boolean passedOver = step.branch() && !step.kind().equals("decontam");
      return passedOver || drop.reason().equals("for_training") ? Outcome.KEPT : Outcome.DROPPED;
    }
    if (step.apart() || step.kind().equals("held-out")) {
      return Outcome.HELD_OUT;
    }
    return step.name().equals("warm-up/dataset") ? Outcome.SELECTED : Outcome.KEPT;
  }

  /** The problem, or all that the record said if none could be read from it. */
  static String text(Row row) {
    if (row.drop() == null || !row.problem().text().isBlank()) {
      return row.problem().text();
    }
    return row.evidence().path("text").asText(row.problem().metadata());
  }
}
