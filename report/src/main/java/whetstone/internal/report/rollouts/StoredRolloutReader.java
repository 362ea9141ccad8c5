package whetstone.internal.report.rollouts;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.FluentIterable;
import com.google.common.collect.Iterables;
import com.google.common.primitives.Longs;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import whetstone.internal.core.Estimate;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.core.Problem;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.RolloutPartition;
import whetstone.internal.storage.dataset.RolloutStore;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.verify.Scoring;

/** The rollouts that an estimate counted, with their verdicts, read without Spark. */
public final class StoredRolloutReader {
  /**
   * The store is read once for this many rollouts, which are held in memory to put them in order.
   */
  private static final int ROLLOUTS_AT_ONCE = 100_000;

  private final Dataset estimated;
  private final Consumer<Location> damaged;
  private final RolloutStore store;
  private final JsonNode settings;
  private final JsonNode findings;
  final ScoringSpec first;
  private final ScoringSpec second;

  public StoredRolloutReader(Dataset estimated, Consumer<Location> damaged) {
    this.estimated = estimated;
    this.damaged = damaged;
    settings = estimated.manifest().settings();
    findings = estimated.manifest().findings();
    String folder = findings.path("store").asText();
    if (folder.isEmpty()) {
      throw new InputException(
          estimated.folder()
              + " has no stored rollouts. Name a folder that estimate wrote; an early release stored none.");
    }
    store =
        new RolloutStore(
                folder.equals(RolloutStore.WITHIN_ESTIMATE)
                    ? estimated.folder().resolve(folder)
                    : Location.of(folder))
            .check();
    if (!store.folder().exists()) {
      throw new InputException(
          "%s, where the rollouts of %s were stored, does not exist."
              .formatted(store.folder(), estimated.folder()));
    }

    Scoring scoring = Scoring.recorded(settings.path("scoring"));
    String verifier = settings.path("verifier").textValue();
    // The imported file itself is not needed: its rollouts are in the store.
    ImportedRollouts imported =
        settings.has("imported")
            ? new ImportedRollouts(store.folder(), settings.at("/imported/id_field").textValue())
            : null;
    first = new ScoringSpec(scoring, verifier, imported);
    second = new ScoringSpec(scoring, verifier, null);
  }

  /** One for each rollout, in the order of problems, models and numbers. */
  public Iterable<ObjectNode> lines() {
    long rollouts =
        findings
            .path("by_domain")
            .valueStream()
            .mapToLong(domain -> domain.path("rollouts").asLong())
            .sum();
    long problems =
        Longs.constrainToRange(ROLLOUTS_AT_ONCE * estimated.size() / (1 + rollouts), 1, 20_000);
    return FluentIterable.from(Iterables.partition(estimated.problems(), (int) problems))
        .transformAndConcat(this::lines);
  }

  private List<ObjectNode> lines(List<Problem> problems) {
    ScoringSpec.Shelf own = shelf("rollouts", first, problems);
    ScoringSpec.Shelf strong = shelf("strong", second, problems);
    List<ObjectNode> lines = new ArrayList<>();
    for (Problem problem : problems) {
      Estimate estimate = requireNonNull(problem.estimate());
      own.recall(first.claim(problem))
          .headMap(estimate.rollouts() + estimate.undecided())
          .values()
          .forEach(known -> lines.add(line(problem, estimate.policy(), known)));
      String policy = estimate.strongPolicy();
      if (policy != null) {
        strong
            .recall(second.claim(problem))
            .headMap(settings.at("/strong/rollouts").asInt())
            .values()
            .forEach(known -> lines.add(line(problem, policy, known)));
      }
    }
    return lines;
  }

  RolloutPartition series(String model) {
    return store.series(findings.path(model).path("series").asText());
  }

  private ScoringSpec.Shelf shelf(String model, ScoringSpec marking, List<Problem> problems) {
    RolloutPartition series = series(model);
    Set<String> prompts =
        problems.stream()
            .map(problem -> marking.claim(problem).prompt())
            .collect(Collectors.toSet());
    return new ScoringSpec.Shelf(
        series, findings.has(model) ? series.tasks() : List.of(), prompts::contains, damaged);
  }

  static ObjectNode line(Problem problem, String policy, ScoringSpec.Known known) {
    ObjectNode line =
        Json.object()
            .put("id", problem.id())
            .put("policy", policy)
            .put("number", known.rollout().number())
            .put("response", known.rollout().text())
            .put("tokens", known.rollout().tokens())
            .put("finish_reason", known.rollout().finishReason());
    JsonNode verdict = known.verdict() == null ? Json.object() : Json.tree(known.verdict());
    Stream.of("verifier", "correct", "reward", "extracted", "status")
        .forEach(name -> line.set(name, verdict.get(name)));
    return line;
  }
}
