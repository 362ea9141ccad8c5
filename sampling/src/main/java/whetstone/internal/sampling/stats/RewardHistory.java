package whetstone.internal.sampling.stats;

import com.google.common.collect.Streams;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Lines up each problem's rewards with a run's epochs, as LIMR's authors do. */
public final class RewardHistory {
  private RewardHistory() {}

  /** One row of a history file: the share of a problem's rollouts that were correct in an epoch. */
  public record Entry(String id, long epoch, double reward) implements Serializable {}

  /**
   * The epochs to compare problems over. A run usually stops within its last epoch, and that one is
   * left out if it reached under 90% as many problems as the one before.
   */
  public static List<Long> epochs(Map<Long, Long> problemsByEpoch) {
    List<Long> epochs = problemsByEpoch.keySet().stream().sorted().toList();
    List<Long> counts = List.copyOf(new TreeMap<>(problemsByEpoch).values());
    int last = epochs.size() - 1;
    return last > 0 && counts.get(last) < 0.9 * counts.get(last - 1)
        ? List.copyOf(epochs.subList(0, last))
        : epochs;
  }

  /**
   * A problem's mean reward in each epoch. A missing epoch takes the next one's; empty if a gap
   * stays.
   */
  public static List<Double> rewards(Iterable<Entry> entries, List<Long> epochs) {
    Map<Long, Double> means =
        Streams.stream(entries)
            .collect(
                Collectors.groupingBy(Entry::epoch, Collectors.averagingDouble(Entry::reward)));
    List<Double> rewards = new ArrayList<>();
    for (int index = 0; index < epochs.size(); index++) {
      Double reward =
          means.getOrDefault(
              epochs.get(index), means.get(epochs.get(Math.min(index + 1, epochs.size() - 1))));
      if (reward == null) {
        return List.of();
      }
      rewards.add(reward);
    }
    return rewards;
  }
}
