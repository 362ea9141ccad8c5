package whetstone.internal.decontam;

import com.google.common.collect.Sets;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.lucene.document.IntPoint;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.KnnFloatVectorQuery;
import org.apache.lucene.search.ScoreDoc;
import whetstone.internal.curation.text.TokenizedText;

/**
 * Finds the benchmark items that a problem restates in other words. The nearest embeddings are the
 * candidates, and shared numbers and equal answers confirm them. Those checks are cheap and run
 * first, so most problems are never embedded. Threads may share it.
 */
public final class RewordingMatcher {
  private static final int NEAREST = 3;

  /** The share of the two texts' numbers that both must have. */
  private static final double SHARED_NUMBERS = 0.6;

  /** Without an informative answer, a match needs this similarity and this many shared numbers. */
  private static final double UNANSWERED_SIMILARITY = 0.85;

  private static final int UNANSWERED_NUMBERS = 3;

  private final IndexSearcher searcher;
  private final double similarity;
  private final boolean judged;
  private final List<MatchFeatures> items;
  private final Map<Long, List<Integer>> byAnswer = new HashMap<>();
  private final List<Integer> unanswered = new ArrayList<>();

  /**
   * An item that the problem may reword.
   *
   * @param confirmed false if only a judge can tell
   */
  public record RewordingCandidate(LeakMatch match, boolean confirmed) {}

  private record MatchFeatures(AnswerEvidence answer, Set<Double> numbers) {
    static MatchFeatures of(String text, String answer) {
      TokenizedText tokens = TokenizedText.of(text);
      Set<Double> numbers = new HashSet<>();
      IntStream.range(0, tokens.size())
          .filter(token -> tokens.kind(token).isNumber())
          .forEach(token -> numbers.add(tokens.value(token)));
      // A rewording may replace "one" by "a" or "each", so 1 is ignored.
      numbers.remove(1.0);
      return new MatchFeatures(AnswerEvidence.of(answer), numbers);
    }

    int shared(MatchFeatures other) {
      return Sets.intersection(numbers, other.numbers).size();
    }

    boolean agrees(MatchFeatures other) {
      return !answer.contradicts(other.answer)
          && shared(other) >= SHARED_NUMBERS * Math.max(numbers.size(), other.numbers.size());
    }

    boolean confirms(MatchFeatures other) {
      return answer.confirms(other.answer) || shared(other) >= UNANSWERED_NUMBERS;
    }
  }

  /**
   * @param similarity the least cosine of a rewording's embedding and its item's
   * @param judged whether a judge will look at the candidates
   */
  public RewordingMatcher(BenchmarkIndex index, double similarity, boolean judged) {
    searcher = new IndexSearcher(index.reader);
    searcher.setQueryCache(null);
    this.similarity = similarity;
    this.judged = judged;
    items = index.items.stream().map(item -> MatchFeatures.of(item.text(), item.answer())).toList();
    for (int number = 0; number < items.size(); number++) {
      AnswerEvidence answer = items.get(number).answer();
      (answer.strength() == AnswerEvidence.Strength.NONE
              ? unanswered
              : byAnswer.computeIfAbsent(answer.key(), first -> new ArrayList<>()))
          .add(number);
    }
  }

  /** Whether any item could be confirmed, so that the problem is worth embedding. */
  public boolean isWorthEmbedding(String text, String answer) {
    return plausible(MatchFeatures.of(text, answer)).findAny().isPresent();
  }

  /** The candidates for a problem whose embedding is {@code vector}, the nearest first. */
  public List<RewordingCandidate> candidates(String text, String answer, float[] vector) {
    MatchFeatures problem = MatchFeatures.of(text, answer);
    KnnFloatVectorQuery nearest =
        new KnnFloatVectorQuery(
            IndexFiles.VECTOR,
            vector,
            NEAREST,
            IntPoint.newSetQuery(IndexFiles.NUMBER, plausible(problem).toArray()));
    List<RewordingCandidate> candidates = new ArrayList<>();
    for (ScoreDoc hit : search(nearest)) {
      MatchFeatures item = items.get(hit.doc);
      // Lucene maps the cosine to 0..1. Three places hide the rounding that a batch's shape causes.
      double cosine = Math.round((hit.score * 2.0 - 1) * 1e3) / 1e3;
      boolean informative = problem.answer.confirms(item.answer) && problem.shared(item) > 1;
      if (cosine >= (informative ? similarity : Math.max(similarity, UNANSWERED_SIMILARITY))) {
        candidates.add(
            new RewordingCandidate(
                new LeakMatch(LeakMatch.Reason.REWORDED, hit.doc, cosine, text),
                problem.confirms(item)));
      }
    }
    return candidates;
  }

  private ScoreDoc[] search(KnnFloatVectorQuery query) {
    try {
      return searcher.search(query, NEAREST).scoreDocs;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private IntStream plausible(MatchFeatures problem) {
    IntStream answered =
        problem.answer.strength() == AnswerEvidence.Strength.NONE
            ? IntStream.range(0, items.size())
            : Stream.concat(
                    byAnswer.getOrDefault(problem.answer.key(), List.of()).stream(),
                    unanswered.stream())
                .mapToInt(Integer::intValue);
    return answered.filter(
        number ->
            problem.agrees(items.get(number)) && (judged || problem.confirms(items.get(number))));
  }
}
