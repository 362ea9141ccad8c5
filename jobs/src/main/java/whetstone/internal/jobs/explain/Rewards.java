package whetstone.internal.jobs.explain;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.source.Records;
import whetstone.internal.curation.storage.Location;

/** A problem's rows in a stage's reward history. Each is the share correct of one group. */
record Rewards(long draws, double sum, double first, double last) {
  static final Rewards NONE = new Rewards(0, 0, 0, 0);

  /** Those of {@code ids} that the history has. */
  static Map<String, Rewards> read(@Nullable Location history, Set<String> ids) {
    Map<String, Rewards> rewards = new HashMap<>();
    if (ids.isEmpty() || history == null || !history.exists()) {
      return rewards;
    }
    try (Records records = Records.open(history, List.of())) {
      records.forEachRemaining(
          record -> {
            String id = record.fields().path("id").asText();
            if (ids.contains(id)) {
              double reward = record.fields().path("reward").asDouble();
              rewards.merge(id, new Rewards(1, reward, reward, reward), Rewards::then);
            }
          });
    }
    return rewards;
  }

  double mean() {
    return sum / draws;
  }

  private Rewards then(Rewards later) {
    return new Rewards(draws + later.draws, sum + later.sum, first, later.last);
  }
}
