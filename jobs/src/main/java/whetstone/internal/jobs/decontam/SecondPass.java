package whetstone.internal.jobs.decontam;

import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.Problem;
import whetstone.internal.decontam.BenchmarkIndex;
import whetstone.internal.decontam.Match;
import whetstone.internal.decontam.Rewordings;
import whetstone.internal.jobs.steps.Model;
import whetstone.internal.model.Request;

/**
 * Looks for reworded items, with a sentence encoder and perhaps a judge.
 *
 * @param similarity the least cosine of a rewording's embedding and its item's
 */
record SecondPass(Model encoder, double similarity, @Nullable Model judge) implements Serializable {
  /** Texts sent to the encoder at once. */
  static final int CHUNK = 256;

  /** Adds to each problem's matches the items that it rewords, unless it is a leak already. */
  void extend(
      List<Problem> problems,
      List<List<Match>> matches,
      BenchmarkIndex index,
      Rewordings rewordings)
      throws IOException {
    List<Integer> suspects =
        IntStream.range(0, problems.size())
            .filter(
                row ->
                    matches.get(row).stream()
                        .noneMatch(match -> match.reason() == Match.Reason.LEAK))
            .filter(
                row -> rewordings.isSuspect(problems.get(row).text(), problems.get(row).answer()))
            .boxed()
            .toList();
    Iterator<float[]> vectors =
        encoder.embed(Lists.transform(suspects, row -> problems.get(row).text())).iterator();
    record Pair(int row, Rewordings.Candidate candidate) {}
    List<Pair> pairs = new ArrayList<>();
    List<Request> questions = new ArrayList<>();
    for (int row : suspects) {
      Problem problem = problems.get(row);
      for (Rewordings.Candidate candidate :
          rewordings.candidates(problem.text(), problem.answer(), vectors.next())) {
        pairs.add(new Pair(row, candidate));
        if (judge != null) {
          questions.add(
              Judge.question(problem.text(), index.item(candidate.match().number()).text()));
        }
      }
    }
    Iterator<Optional<Boolean>> rulings =
        judge == null || questions.isEmpty()
            ? Iterators.cycle(List.of(Optional.empty()))
            : Judge.rule(judge.policy(), questions).iterator();
    for (Pair pair : pairs) {
      if (rulings.next().orElse(pair.candidate().confirmed())) {
        matches.get(pair.row()).add(pair.candidate().match());
      }
    }
    suspects.forEach(row -> matches.get(row).sort(Match.ORDER));
  }
}
