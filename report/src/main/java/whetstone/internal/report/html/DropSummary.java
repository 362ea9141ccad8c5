package whetstone.internal.report.html;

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
import whetstone.internal.core.Estimate;
import whetstone.internal.core.Json;
import whetstone.internal.core.Row;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.Manifest;

/** Summarises one step's drops: counts by source and reason, example rows, leaks and conflicts. */
final class DropSummary {
  private static final int EXAMPLES = 3;
  private static final int LEAKS = 2000;
  private static final int CHARACTERS_OF_LEAKS = 2_000_000;
  private static final int CONFLICTS = 200;
  private static final int BENCHMARKS = 200;
  private static final String CONFLICT = "conflicting_answer";

  private final String label;
  private final Dataset dataset;
  private final SourceCounts sources;
  private final Map<String, Long> droppedByBenchmark = new HashMap<>();
  private final List<ObjectNode> examples;
  private final List<ObjectNode> leaks;
  private final List<ObjectNode> conflicts;

  /** Scans a step. If {@code before} produced its input, only the dropped rows need to be read. */
  DropSummary(String label, Dataset dataset, @Nullable DropSummary before) {
    this.label = label;
    this.dataset = dataset;
    Manifest manifest = dataset.manifest();
    sources = before == null ? new SourceCounts() : before.sources.forNextStep();
    RowSampler sample = new RowSampler(dataset, EXAMPLES);
    // With hundreds of benchmarks, fewer examples are kept for each.
    RowSampler leaked =
        new RowSampler(
            dataset, 1 + LEAKS / (1 + manifest.findings().path("benchmarks").size() / 50));
    RowSampler disputed = new RowSampler(dataset, CONFLICTS);
    if (before == null) {
      RowSampler.scan(
          dataset,
          manifest.shards(),
          Set.of("source"),
          (row, location) -> {
            sources.read(row.problem().source());
            sample.offer("", location);
          });
    }
    boolean decontam = manifest.step().equals("decontam");
    RowSampler.scan(
        dataset,
        manifest.droppedShards(),
        decontam ? Set.of("source", "reason", "evidence") : Set.of("source", "reason"),
        (row, location) -> {
          String reason = requireNonNull(row.drop()).reason();
          if (before == null) {
            sources.read(row.problem().source());
          }
          sources.dropped(row.problem().source(), reason);
          sample.offer(reason, location);
          if (decontam) {
            String benchmark = row.evidence().path("benchmark").asText();
            droppedByBenchmark.merge(benchmark, 1L, Long::sum);
            leaked.offer(reason + " " + benchmark, location);
          } else if (reason.equals(CONFLICT)) {
            disputed.offer(reason, location);
          }
        });
    examples = sample.read(Integer.MAX_VALUE, this::example);
    leaks = leaked.read(LEAKS, this::leak);
    conflicts = disputed.read(CONFLICTS, this::conflict);
  }

  /**
   * Whether {@code next} read exactly the rows that this step kept. A replay reads several steps.
   */
  boolean feeds(Dataset next) {
    Manifest manifest = next.manifest();
    return next.follows(dataset)
        && manifest.read() == dataset.size()
        && !manifest.step().equals("replay");
  }

  ObjectNode json(SizeBudget budget) {
    Manifest manifest = dataset.manifest();
    ObjectNode json =
        Json.object()
            .put("label", TextExcerpts.name(label))
            .put("step", TextExcerpts.name(manifest.step()))
            .put("method", TextExcerpts.name(manifest.settings().path("method").asText()))
            .put("read", manifest.read())
            .put("kept", manifest.kept())
            .put("dropped", manifest.dropped())
            .put("domains", manifest.domains().size());
    json.set("reasons", Json.tree(manifest.reasons()));
    json.set("sources", sources.json(budget));
    json.putArray("examples").addAll(budget.first(examples.size(), examples));
    ArrayNode shown = json.putArray("leaks");
    for (int left = budget.of(CHARACTERS_OF_LEAKS); left > 0 && shown.size() < leaks.size(); ) {
      ObjectNode leak = leaks.get(shown.size());
      shown.add(leak);
      left -= leak.toString().length();
    }
    json.putArray("conflicts").addAll(budget.first(CONFLICTS, conflicts));
    JsonNode benchmarks = manifest.findings().path("benchmarks");
    return benchmarks.isEmpty() ? json : json.set("benchmarks", benchmarks(benchmarks, budget));
  }

  /** Returns the totals, and the benchmarks with the largest leaked share. */
  private ObjectNode benchmarks(JsonNode all, SizeBudget budget) {
    ObjectNode json = Json.object().put("count", all.size());
    for (String total : List.of("items", "leaked")) {
      json.put(total, all.valueStream().mapToLong(one -> one.path(total).asLong()).sum());
    }
    Map<String, Double> shares = new HashMap<>();
    all.forEachEntry((name, counts) -> shares.put(name, counts.path("share").asDouble()));
    ArrayNode shown = json.putArray("shown");
    for (String name : budget.first(BENCHMARKS, TextExcerpts.largest(shares))) {
      ObjectNode counts = all.get(name).deepCopy();
      shown.add(
          counts
              .retain("items", "leaked", "share", "with_siblings")
              .put("name", TextExcerpts.name(name))
              .put("dropped", droppedByBenchmark.getOrDefault(name, 0L)));
    }
    return json;
  }

  private ObjectNode example(Row row) {
    ObjectNode json = TextExcerpts.problem(row.problem());
    Estimate estimate = row.problem().estimate();
    if (estimate != null) {
      json.put("passes", estimate.passes()).put("rollouts", estimate.rollouts());
    }
    if (row.drop() != null) {
      ArrayNode facts = json.put("reason", row.drop().reason()).putArray("evidence");
      for (var field : row.evidence().properties()) {
        String text = fact(field.getKey(), field.getValue());
        facts
            .addArray()
            .add(TextExcerpts.name(field.getKey()))
            .add(TextExcerpts.passage(text, 300));
      }
    }
    return json;
  }

  private static String fact(String name, JsonNode value) {
    return switch (name) {
      case "file" -> TextExcerpts.note(value.asText());
      case "origin" -> "row %s of input %s".formatted(value.path("position"), value.path("input"));
      case "similarity", "score", "cut" ->
          value.isNumber() ? String.format(Locale.ROOT, "%.4f", value.asDouble()) : "none";
      default -> Json.text(value);
    };
  }

  private ObjectNode leak(Row row) {
    JsonNode evidence = row.evidence();
    String reason = requireNonNull(row.drop()).reason();
    return TextExcerpts.problem(row.problem())
        .put("reason", reason)
        .put("benchmark", TextExcerpts.name(evidence.path("benchmark").asText()))
        .put("item", evidence.path("item").asLong())
        .put("score", evidence.path("score").asDouble())
        .setAll(
            OverlapHighlighter.of(
                row.problem().text(), evidence.path("item_text").asText(), reason));
  }

  private ObjectNode conflict(Row row) {
    JsonNode evidence = row.evidence();
    return TextExcerpts.problem(row.problem())
        .put("kept_id", TextExcerpts.name(evidence.path("duplicate_of").asText()))
        .set("kept_answer", TextExcerpts.answer(evidence.path("kept_answer").asText()));
  }
}
