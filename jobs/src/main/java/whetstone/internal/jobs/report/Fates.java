package whetstone.internal.jobs.report;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.Estimate;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Row;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Manifest;

/** What one step did with its rows: counts by source and reason, examples, leaks and conflicts. */
final class Fates {
  private static final int EXAMPLES = 3;
  private static final int LEAKS = 2000;
  private static final int CHARACTERS_OF_LEAKS = 2_000_000;
  private static final int CONFLICTS = 200;
  private static final int BENCHMARKS = 200;
  private static final String CONFLICT = "conflicting_answer";

  private final String label;
  private final Dataset dataset;
  private final Sources sources;
  private final Map<String, Long> droppedByBenchmark = new HashMap<>();
  private final List<ObjectNode> examples;
  private final List<ObjectNode> leaks;
  private final List<ObjectNode> conflicts;

  /** With {@code before}, the step whose kept rows this one read, its own need not be opened. */
  Fates(String label, Dataset dataset, @Nullable Fates before) {
    this.label = label;
    this.dataset = dataset;
    Manifest manifest = dataset.manifest();
    sources = before == null ? new Sources() : before.sources.passedOn();
    Picks sample = new Picks(dataset, EXAMPLES);
    // With hundreds of benchmarks, each needs fewer places.
    Picks leaked =
        new Picks(dataset, 1 + LEAKS / (1 + manifest.findings().path("benchmarks").size() / 50));
    Picks disputed = new Picks(dataset, CONFLICTS);
    if (before == null) {
      Picks.scan(
          dataset,
          manifest.shards(),
          Set.of("source"),
          (row, place) -> {
            sources.read(row.problem().source());
            sample.offer("", place);
          });
    }
    boolean decontam = manifest.step().equals("decontam");
    Picks.scan(
        dataset,
        manifest.droppedShards(),
        decontam ? Set.of("source", "reason", "evidence") : Set.of("source", "reason"),
        (row, place) -> {
          String reason = requireNonNull(row.drop()).reason();
          if (before == null) {
            sources.read(row.problem().source());
          }
          sources.dropped(row.problem().source(), reason);
          sample.offer(reason, place);
          if (decontam) {
            String benchmark = row.evidence().path("benchmark").asText();
            droppedByBenchmark.merge(benchmark, 1L, Long::sum);
            leaked.offer(reason + " " + benchmark, place);
          } else if (reason.equals(CONFLICT)) {
            disputed.offer(reason, place);
          }
        });
    examples = sample.read(Integer.MAX_VALUE, this::example);
    leaks = leaked.read(LEAKS, this::leak);
    conflicts = disputed.read(CONFLICTS, this::conflict);
  }

  /** Whether {@code next} read just what this step kept. A replay gathers from several. */
  boolean feeds(Dataset next) {
    Manifest manifest = next.manifest();
    return next.follows(dataset)
        && manifest.read() == dataset.size()
        && !manifest.step().equals("replay");
  }

  ObjectNode json(Room room) {
    Manifest manifest = dataset.manifest();
    ObjectNode json =
        Json.object()
            .put("label", Texts.name(label))
            .put("step", Texts.name(manifest.step()))
            .put("method", Texts.name(manifest.settings().path("method").asText()))
            .put("read", manifest.read())
            .put("kept", manifest.kept())
            .put("dropped", manifest.dropped())
            .put("domains", manifest.domains().size());
    json.set("reasons", Json.tree(manifest.reasons()));
    json.set("sources", sources.json(room));
    json.putArray("examples").addAll(room.first(examples.size(), examples));
    ArrayNode shown = json.putArray("leaks");
    for (int left = room.of(CHARACTERS_OF_LEAKS); left > 0 && shown.size() < leaks.size(); ) {
      ObjectNode leak = leaks.get(shown.size());
      shown.add(leak);
      left -= leak.toString().length();
    }
    json.putArray("conflicts").addAll(room.first(CONFLICTS, conflicts));
    JsonNode benchmarks = manifest.findings().path("benchmarks");
    return benchmarks.isEmpty() ? json : json.set("benchmarks", benchmarks(benchmarks, room));
  }

  /** Totals, and those with the most leaked. */
  private ObjectNode benchmarks(JsonNode all, Room room) {
    ObjectNode json = Json.object().put("count", all.size());
    for (String total : List.of("items", "leaked")) {
      json.put(total, all.valueStream().mapToLong(one -> one.path(total).asLong()).sum());
    }
    Map<String, Double> shares = new HashMap<>();
    all.forEachEntry((name, counts) -> shares.put(name, counts.path("share").asDouble()));
    ArrayNode shown = json.putArray("shown");
    for (String name : room.first(BENCHMARKS, Texts.largest(shares))) {
      ObjectNode counts = all.get(name).deepCopy();
      shown.add(
          counts
              .retain("items", "leaked", "share", "with_siblings")
              .put("name", Texts.name(name))
              .put("dropped", droppedByBenchmark.getOrDefault(name, 0L)));
    }
    return json;
  }

  private ObjectNode example(Row row) {
    ObjectNode json = Texts.problem(row.problem());
    Estimate estimate = row.problem().estimate();
    if (estimate != null) {
      json.put("passes", estimate.passes()).put("rollouts", estimate.rollouts());
    }
    if (row.drop() != null) {
      ArrayNode facts = json.put("reason", row.drop().reason()).putArray("evidence");
      row.evidence()
          .forEachEntry(
              (name, value) -> {
                facts.addArray().add(Texts.name(name)).add(Texts.passage(fact(name, value), 300));
              });
    }
    return json;
  }

  private static String fact(String name, JsonNode value) {
    return switch (name) {
      case "file" -> Texts.note(value.asText());
      case "origin" -> "row %s of input %s".formatted(value.path("position"), value.path("input"));
      case "similarity", "score", "cut" ->
          value.isNumber() ? String.format(Locale.ROOT, "%.4f", value.asDouble()) : "none";
      default -> Json.text(value);
    };
  }

  private ObjectNode leak(Row row) {
    JsonNode evidence = row.evidence();
    String reason = requireNonNull(row.drop()).reason();
    return Texts.problem(row.problem())
        .put("reason", reason)
        .put("benchmark", Texts.name(evidence.path("benchmark").asText()))
        .put("item", evidence.path("item").asLong())
        .put("score", evidence.path("score").asDouble())
        .setAll(Overlap.of(row.problem().text(), evidence.path("item_text").asText(), reason));
  }

  private ObjectNode conflict(Row row) {
    JsonNode evidence = row.evidence();
    return Texts.problem(row.problem())
        .put("kept_id", Texts.name(evidence.path("duplicate_of").asText()))
        .set("kept_answer", Texts.answer(evidence.path("kept_answer").asText()));
  }
}
