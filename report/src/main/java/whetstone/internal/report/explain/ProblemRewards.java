package whetstone.internal.report.explain;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.source.RecordReader;
import whetstone.internal.storage.fs.Location;

/**
 * Summarises a problem's rewards in one stage. Each reward is the share of one group that passed.
 */
record ProblemRewards(long draws, double sum, double first, double last) {
  static final ProblemRewards NONE = new ProblemRewards(0, 0, 0, 0);

  /** Reads the rewards of those {@code ids} that the history has. */
  static Map<String, ProblemRewards> read(@Nullable Location history, Set<String> ids) {
    Map<String, ProblemRewards> rewards = new HashMap<>();
    if (ids.isEmpty() || history == null || !history.exists()) {
      return rewards;
    }
    try (RecordReader records = RecordReader.open(history, List.of())) {
      records.forEachRemaining(
          record -> {
            String id = record.fields().path("id").asText();
            if (ids.contains(id)) {
              double reward = record.fields().path("reward").asDouble();
              rewards.merge(
                  id, new ProblemRewards(1, reward, reward, reward), ProblemRewards::then);
            }
          });
    }
    return rewards;
  }

  double mean() {
    return sum / draws;
  }

  private ProblemRewards then(ProblemRewards later) {
    return new ProblemRewards(draws + later.draws, sum + later.sum, first, later.last);
  }
}
