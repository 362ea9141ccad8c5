package whetstone.internal.report.rollouts;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Iterators;
import com.google.common.collect.ListMultimap;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Problem;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.RolloutPartition;
import whetstone.internal.storage.dataset.StoredRollout;
import whetstone.internal.storage.dataset.StoredVerdict;
import whetstone.internal.storage.fs.Location;

/**
 * Reads an estimate's rollouts from only a few of its store's files, so that its cost does not grow
 * with the store. It has only the first model's rollouts, and scores nothing.
 */
public final class RolloutPreview {
  private static final int TASKS = 12;
  private static final int ROLLOUTS_OF_A_TASK = 1000;

  /**
   * Larger, because a task that only rescored stores verdicts in no order that matches the
   * rollouts'.
   */
  private static final int VERDICTS_OF_A_RESCORING = 20_000;

  private static final long MOST_CHARACTERS = 50_000_000;

  private final ScoringSpec scoringSpec;
  private final ListMultimap<String, StoredRollout> rollouts = ArrayListMultimap.create();
  private final ListMultimap<String, StoredVerdict> verdicts = ArrayListMultimap.create();

  public RolloutPreview(Dataset estimated, Consumer<Location> damaged) {
    StoredRolloutReader reader = new StoredRolloutReader(estimated, damaged);
    scoringSpec = reader.first;
    RolloutPartition partition = reader.partition("rollouts");
    List<String> generating = new ArrayList<>();
    List<String> rescoring = new ArrayList<>();
    long characters = 0;
    for (String task :
        partition.tasks().stream().sorted(Comparator.comparing(Hashes::hex)).toList()) {
      if (generating.size() == TASKS || characters > MOST_CHARACTERS) {
        break;
      }
      Iterator<StoredRollout> some =
          Iterators.limit(partition.rollouts(task, damaged), ROLLOUTS_OF_A_TASK);
      (some.hasNext() ? generating : rescoring).add(task);
      while (characters <= MOST_CHARACTERS && some.hasNext()) {
        StoredRollout rollout = some.next();
        rollouts.put(rollout.prompt(), rollout);
        characters += rollout.text().length();
      }
    }
    // Problems with one prompt share a rollout, and have a verdict each.
    generating.forEach(
        task -> addVerdicts(partition.verdicts(task, damaged), 2 * ROLLOUTS_OF_A_TASK));
    rescoring.stream()
        .limit(TASKS)
        .forEach(task -> addVerdicts(partition.verdicts(task, damaged), VERDICTS_OF_A_RESCORING));
  }

  /** Whether it may have rollouts for the problem with this id. */
  public boolean covers(String id) {
    return verdicts.containsKey(id);
  }

  /** Those that the estimate counted, as {@link StoredRolloutReader#lines} gives them. */
  public List<ObjectNode> lines(Problem problem) {
    ScoringSpec.LookupKey lookupKey = scoringSpec.lookupKey(problem);
    return StoredRolloutReader.lines(
        problem,
        lookupKey.findRollouts(rollouts.get(lookupKey.prompt()), verdicts.get(lookupKey.id())));
  }

  private void addVerdicts(Iterator<StoredVerdict> stored, int most) {
    Iterators.filter(Iterators.limit(stored, most), one -> rollouts.containsKey(one.prompt()))
        .forEachRemaining(verdict -> verdicts.put(verdict.id(), verdict));
  }
}
