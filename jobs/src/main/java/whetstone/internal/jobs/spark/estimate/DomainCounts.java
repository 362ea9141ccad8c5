package whetstone.internal.jobs.spark.estimate;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.Serializable;
import java.util.Map;
import java.util.TreeMap;
import whetstone.internal.core.Choices;
import whetstone.internal.core.Json;
import whetstone.internal.core.Problem;

/** Counts a domain's rollouts, and how many of its problems offer each number of options. */
record DomainCounts(RolloutCounts counts, Map<Integer, Long> options) implements Serializable {
  static DomainCounts of(Problem problem, RolloutCounts counts) {
    int options =
        Choices.parse(problem.answer())
            .map(choices -> choices.options().size())
            .orElse(problem.answer().matches("(?i)true|false|yes|no") ? 2 : 0);
    return new DomainCounts(counts, options == 0 ? Map.of() : Map.of(options, 1L));
  }

  DomainCounts plus(DomainCounts more) {
    Map<Integer, Long> both = new TreeMap<>(options);
    more.options.forEach((count, problems) -> both.merge(count, problems, Long::sum));
    return new DomainCounts(counts.plus(more.counts), both);
  }

  ObjectNode json() {
    return json(counts).set("options", Json.tree(options));
  }

  static ObjectNode json(RolloutCounts counts) {
    return ((ObjectNode) Json.tree(counts))
        .retain("rollouts", "passes", "truncated", "undecided", "tokens");
  }
}
