package whetstone.internal.report.html;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import whetstone.internal.core.Estimate;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.core.Problem;
import whetstone.internal.report.rollouts.RolloutPreview;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.RolloutStore;
import whetstone.internal.storage.dataset.StoredRollout;

/** Picks example problems and their rollouts from an estimate, across domains and difficulties. */
final class ExampleRollouts {
  private static final int PROBLEMS = 18;
  private static final int ROLLOUTS = 4;

  private ExampleRollouts() {}

  /** If the rollout store is missing or damaged, it tells {@code notes} and returns what it can. */
  static List<ObjectNode> of(Dataset estimated, Set<String> domains, Consumer<String> notes) {
    RolloutPreview preview;
    try {
      preview = new RolloutPreview(estimated, file -> notes.accept(RolloutStore.warning(file)));
    } catch (InputException unusable) {
      notes.accept(String.valueOf(unusable.getMessage()));
      return List.of();
    }
    RowSampler picks = new RowSampler(estimated, PROBLEMS);
    RowSampler.scan(
        estimated,
        estimated.manifest().shards(),
        Set.of("id", "domain", "policy", "rollouts", "passes"),
        (row, rowId) -> {
          Problem problem = row.problem();
          Estimate estimate = problem.estimate();
          if (estimate != null && preview.covers(problem.id())) {
            // Mixed groups sort first: they show a right answer beside a wrong one.
            int kind =
                estimate.passes() == 0 ? 1 : estimate.passes() == estimate.rollouts() ? 2 : 0;
            picks.offer(kind + (domains.contains(problem.domain()) ? problem.domain() : ""), rowId);
          }
        });
    return picks.read(PROBLEMS, row -> sample(row.problem(), preview, notes)).stream()
        .filter(sample -> !sample.path("lines").isEmpty())
        .toList();
  }

  private static ObjectNode sample(
      Problem problem, RolloutPreview preview, Consumer<String> notes) {
    Estimate estimate = requireNonNull(problem.estimate());
    ObjectNode json =
        TextExcerpts.problem(problem)
            .put("domain", TextExcerpts.name(problem.domain()))
            .put("passes", estimate.passes())
            .put("rollouts", estimate.rollouts());
    ArrayNode shown = json.putArray("lines");
    try {
      varied(preview.lines(problem)).forEach(line -> shown.add(excerpt(line)));
    } catch (InputException lacksItsVerifier) {
      notes.accept(String.valueOf(lacksItsVerifier.getMessage()));
    }
    return json;
  }

  /** Picks the first rollout with each status, fills up with the earliest, and sorts by number. */
  private static List<ObjectNode> varied(List<ObjectNode> lines) {
    Set<String> seen = new HashSet<>();
    Map<Boolean, List<ObjectNode>> isFirst =
        lines.stream()
            .collect(Collectors.partitioningBy(line -> seen.add(line.path("status").asText())));
    return Stream.of(true, false)
        .flatMap(first -> requireNonNull(isFirst.get(first)).stream())
        .limit(ROLLOUTS)
        .sorted(Comparator.comparingInt(line -> line.path("number").asInt()))
        .toList();
  }

  private static ObjectNode excerpt(ObjectNode line) {
    ObjectNode json = line.deepCopy().retain("number", "tokens", "correct");
    return json.put(
            "truncated", line.path("finish_reason").asText().equals(StoredRollout.TRUNCATED))
        .put("status", TextExcerpts.name(Json.text(line.path("status"))))
        .<ObjectNode>set("extracted", TextExcerpts.passage(Json.text(line.path("extracted")), 100))
        .set(
            "response", TextExcerpts.passage(line.path("response").asText(), TextExcerpts.PASSAGE));
  }
}
