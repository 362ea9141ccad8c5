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
 * The second pass: items that a problem puts in other words. The nearest embeddings are the
 * candidates, and shared numbers and equal answers confirm them. Those checks cost next to nothing,
 * so they come first, and most problems are never embedded. Threads may share it.
 */
public final class RewordingMatcher {
  private static final int NEAREST = 3;

  /** The share of the two texts' numbers that both must have. */
  private static final double SHARED_NUMBERS = 0.6;

  /** With no telling answer, the embeddings must be this alike, and this many numbers shared. */
  private static final double UNANSWERED_SIMILARITY = 0.85;

  private static final int UNANSWERED_NUMBERS = 3;

  private final IndexSearcher searcher;
  private final double similarity;
  private final boolean judged;
  private final List<Facts> items;
  private final Map<Long, List<Integer>> byAnswer = new HashMap<>();
  private final List<Integer> unanswered = new ArrayList<>();

  /**
   * An item that the problem may reword.
   *
   * @param confirmed false if only a judge can tell
   */
  public record Candidate(LeakMatch match, boolean confirmed) {}

  private record Facts(AnswerEvidence answer, Set<Double> numbers) {
    static Facts of(String text, String answer) {
      TokenizedText tokens = TokenizedText.of(text);
      Set<Double> numbers = new HashSet<>();
      IntStream.range(0, tokens.size())
          .filter(token -> tokens.kind(token).isNumber())
          .forEach(token -> numbers.add(tokens.value(token)));
      // Wordings trade "one" for "a" and "each".
      numbers.remove(1.0);
      return new Facts(AnswerEvidence.of(answer), numbers);
    }

    int shared(Facts other) {
      return Sets.intersection(numbers, other.numbers).size();
    }

    boolean agrees(Facts other) {
      return !answer.contradicts(other.answer)
          && shared(other) >= SHARED_NUMBERS * Math.max(numbers.size(), other.numbers.size());
    }

    boolean confirms(Facts other) {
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
    items = index.items.stream().map(item -> Facts.of(item.text(), item.answer())).toList();
    for (int number = 0; number < items.size(); number++) {
      AnswerEvidence answer = items.get(number).answer();
      (answer.strength() == AnswerEvidence.Strength.NONE
              ? unanswered
              : byAnswer.computeIfAbsent(answer.key(), first -> new ArrayList<>()))
          .add(number);
    }
  }

  /** Whether any item could be confirmed, so that the problem is worth embedding. */
  public boolean isSuspect(String text, String answer) {
    return plausible(Facts.of(text, answer)).findAny().isPresent();
  }

  /** The candidates for a problem whose embedding is {@code vector}, the nearest first. */
  public List<Candidate> candidates(String text, String answer, float[] vector) {
    Facts problem = Facts.of(text, answer);
    KnnFloatVectorQuery nearest =
        new KnnFloatVectorQuery(
            IndexFiles.VECTOR,
            vector,
            NEAREST,
            IntPoint.newSetQuery(IndexFiles.NUMBER, plausible(problem).toArray()));
    List<Candidate> candidates = new ArrayList<>();
    for (ScoreDoc hit : search(nearest)) {
      Facts item = items.get(hit.doc);
      // Lucene maps the cosine to 0..1. Three places hide the rounding that a batch's shape causes.
      double cosine = Math.round((hit.score * 2.0 - 1) * 1e3) / 1e3;
      boolean telling = problem.answer.confirms(item.answer) && problem.shared(item) > 1;
      if (cosine >= (telling ? similarity : Math.max(similarity, UNANSWERED_SIMILARITY))) {
        candidates.add(
            new Candidate(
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

  private IntStream plausible(Facts problem) {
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
