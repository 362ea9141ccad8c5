package whetstone.internal.jobs.spark.estimate;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import whetstone.internal.storage.dataset.StoredVerdict;

/** Adds up one problem's rollouts as they are scored, starting from an earlier pass's result. */
final class RolloutTally {
  private final boolean votes;
  private final Map<MajorityVote.Answer, Integer> answers;
  private final Map<String, Integer> guesses = new TreeMap<>();
  private RolloutCounts counts;

  /** Creates a tally, which collects whole answers only if {@code votes}. */
  RolloutTally(ProblemRollouts before, boolean votes) {
    this.votes = votes;
    counts = before.counts();
    answers = new HashMap<>(before.answers());
    if (before.commonest() != null) {
      guesses.put(before.commonest().answer(), before.commonest().count());
    }
  }

  RolloutCounts counts() {
    return counts;
  }

  void add(RolloutCounts one, StoredVerdict verdict) {
    counts = counts.plus(one);
    String answer = verdict.extracted();
    if (answer != null && votes) {
      answers.merge(new MajorityVote.Answer(answer, one.passes() > 0), 1, Integer::sum);
    }
    if (answer != null && counts.passes() == 0 && verdict.correct() != null) {
      guesses.merge(SourceSummary.shortened(answer), 1, Integer::sum);
    }
  }

  ProblemRollouts result(boolean settled, @Nullable String refusal) {
    // What a filter let through is no fair sample, so it is not counted. Imported rollouts are.
    if (refusal != null && counts.imported() == 0) {
      return new ProblemRollouts(RolloutCounts.NONE, Map.of(), null, refusal, true);
    }
    ProblemRollouts.Guess commonest =
        guesses.entrySet().stream()
            .filter(guess -> counts.passes() == 0)
            .map(guess -> new ProblemRollouts.Guess(guess.getKey(), guess.getValue()))
            .max(Comparator.comparingInt(ProblemRollouts.Guess::count))
            .orElse(null);
    return new ProblemRollouts(counts, Map.copyOf(answers), commonest, refusal, settled);
  }
}
