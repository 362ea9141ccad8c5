package whetstone.internal.jobs.steps;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Iterators;
import com.google.common.collect.ListMultimap;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import whetstone.internal.curation.Estimate;
import whetstone.internal.curation.Hashes;
import whetstone.internal.curation.Problem;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.Series;
import whetstone.internal.curation.dataset.StoredRollout;
import whetstone.internal.curation.dataset.StoredVerdict;
import whetstone.internal.curation.storage.Location;

/**
 * The part of a {@link Transcript} that lies in a few of its store's files, so that it costs the
 * same however large the store. It has the first model's rollouts only, and scores nothing.
 */
public final class Glimpse {
  private static final int TASKS = 12;
  private static final int ROLLOUTS_OF_A_TASK = 1000;

  /** A task that rescored holds verdicts alone, in files that match no rollouts' in order. */
  private static final int VERDICTS_OF_A_RESCORING = 20_000;

  private static final long MOST_CHARACTERS = 50_000_000;

  private final Marking marking;
  private final ListMultimap<String, StoredRollout> rollouts = ArrayListMultimap.create();
  private final ListMultimap<String, StoredVerdict> verdicts = ArrayListMultimap.create();

  public Glimpse(Dataset estimated, Consumer<Location> damaged) {
    Transcript transcript = new Transcript(estimated, damaged);
    marking = transcript.first;
    Series series = transcript.series("rollouts");
    List<String> generating = new ArrayList<>();
    List<String> rescoring = new ArrayList<>();
    long characters = 0;
    for (String task : series.tasks().stream().sorted(Comparator.comparing(Hashes::hex)).toList()) {
      if (generating.size() == TASKS || characters > MOST_CHARACTERS) {
        break;
      }
      Iterator<StoredRollout> some =
          Iterators.limit(series.rollouts(task, damaged), ROLLOUTS_OF_A_TASK);
      (some.hasNext() ? generating : rescoring).add(task);
      while (characters <= MOST_CHARACTERS && some.hasNext()) {
        StoredRollout rollout = some.next();
        rollouts.put(rollout.prompt(), rollout);
        characters += rollout.text().length();
      }
    }
    // Problems with one prompt share a rollout, and have a verdict each.
    generating.forEach(task -> note(series.verdicts(task, damaged), 2 * ROLLOUTS_OF_A_TASK));
    rescoring.stream()
        .limit(TASKS)
        .forEach(task -> note(series.verdicts(task, damaged), VERDICTS_OF_A_RESCORING));
  }

  /** Whether it may have rollouts for the problem with this id. */
  public boolean covers(String id) {
    return verdicts.containsKey(id);
  }

  /** Those that the estimate counted, as {@link Transcript#lines} gives them. */
  public List<ObjectNode> lines(Problem problem) {
    Marking.Claim claim = marking.claim(problem);
    Estimate estimate = requireNonNull(problem.estimate());
    return claim
        .recall(rollouts.get(claim.prompt()), verdicts.get(claim.id()))
        .headMap(estimate.rollouts() + estimate.undecided())
        .values()
        .stream()
        .map(known -> Transcript.line(problem, estimate.policy(), known))
        .toList();
  }

  private void note(Iterator<StoredVerdict> stored, int most) {
    Iterators.filter(Iterators.limit(stored, most), one -> rollouts.containsKey(one.prompt()))
        .forEachRemaining(verdict -> verdicts.put(verdict.id(), verdict));
  }
}
