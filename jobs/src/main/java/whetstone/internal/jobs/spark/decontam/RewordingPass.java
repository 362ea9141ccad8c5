package whetstone.internal.jobs.spark.decontam;

import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Problem;
import whetstone.internal.decontam.BenchmarkIndex;
import whetstone.internal.decontam.LeakMatch;
import whetstone.internal.decontam.RewordingMatcher;
import whetstone.internal.jobs.spark.runtime.ModelHandle;
import whetstone.internal.model.GenerationRequest;

/**
 * Looks for reworded items, with a sentence encoder and perhaps a judge.
 *
 * @param similarity the least cosine of a rewording's embedding and its item's
 */
record RewordingPass(ModelHandle encoder, double similarity, @Nullable ModelHandle judge)
    implements Serializable {
  /** Texts sent to the encoder at once. */
  static final int CHUNK = 256;

  /** Adds to each problem's matches the items that it rewords, unless it is a leak already. */
  void extend(
      List<Problem> problems,
      List<List<LeakMatch>> matches,
      BenchmarkIndex index,
      RewordingMatcher rewordings) {
    List<Integer> embeddedRows =
        IntStream.range(0, problems.size())
            .filter(
                row ->
                    matches.get(row).stream()
                        .noneMatch(match -> match.reason() == LeakMatch.Reason.LEAK))
            .filter(
                row ->
                    rewordings.isWorthEmbedding(
                        problems.get(row).text(), problems.get(row).answer()))
            .boxed()
            .toList();
    Iterator<float[]> vectors =
        encoder.embed(Lists.transform(embeddedRows, row -> problems.get(row).text())).iterator();
    record RowCandidate(int row, RewordingMatcher.RewordingCandidate candidate) {}
    List<RowCandidate> pairs = new ArrayList<>();
    List<GenerationRequest> questions = new ArrayList<>();
    for (int row : embeddedRows) {
      Problem problem = problems.get(row);
      for (RewordingMatcher.RewordingCandidate candidate :
          rewordings.candidates(problem.text(), problem.answer(), vectors.next())) {
        pairs.add(new RowCandidate(row, candidate));
        if (judge != null) {
          questions.add(
              RewordingJudge.question(
                  problem.text(), index.item(candidate.match().number()).text()));
        }
      }
    }
    Iterator<Optional<Boolean>> rulings =
        judge == null || questions.isEmpty()
            ? Iterators.cycle(List.of(Optional.empty()))
            : RewordingJudge.rule(judge.policy(), questions).iterator();
    for (RowCandidate pair : pairs) {
      if (rulings.next().orElse(pair.candidate().confirmed())) {
        matches.get(pair.row()).add(pair.candidate().match());
      }
    }
    embeddedRows.forEach(row -> matches.get(row).sort(LeakMatch.ORDER));
  }
}
