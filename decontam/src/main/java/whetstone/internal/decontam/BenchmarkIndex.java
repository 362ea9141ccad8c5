package whetstone.internal.decontam;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.lucene.document.Document;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.PostingsEnum;
import org.apache.lucene.index.Terms;
import org.apache.lucene.index.TermsEnum;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.util.BytesRef;
import whetstone.internal.curation.text.Token;
import whetstone.internal.curation.text.Tokens;

/**
 * Matches one problem at a time against the benchmark items. For one thread.
 *
 * <pre>
 * coverage(item) = Σ weight(n-grams of the item in the problem) / Σ weight(n-grams of the item)
 * weight(n-gram) = 1 / (items that hold it)</pre>
 */
public final class BenchmarkIndex {
  /** Fewer tokens occur by chance, so unless they are a formula they must be a whole sentence. */
  private static final int SHORTEST_WITHIN_SENTENCE = 4;

  private final LeafReader reader;
  private final TermsEnum grams;
  private final TermsEnum wholes;
  private final double[] itemWeights;

  public BenchmarkIndex(IndexFiles files) {
    try {
      reader = DirectoryReader.open(files.directory()).leaves().get(0).reader();
      grams = Terms.getTerms(reader, IndexFiles.GRAM).iterator();
      wholes = Terms.getTerms(reader, IndexFiles.WHOLE).iterator();
      itemWeights = new double[reader.maxDoc()];
      while (grams.next() != null) {
        for (int item : items(grams)) {
          itemWeights[item] += 1.0 / grams.docFreq();
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The tokens from {@code first} to {@code last} hold this much of an item's weight. */
  private record Overlap(double weight, int first, int last) {
    Overlap plus(Overlap later) {
      return new Overlap(weight + later.weight, first, later.last);
    }
  }

  /** The best covered item, if {@code text} covers at least {@code threshold} of it. */
  public Optional<Leak> match(String text, double threshold) {
    Tokens tokens = Tokens.of(text);
    try {
      Leak best = null;
      for (Map.Entry<Integer, Overlap> found : overlaps(tokens).entrySet()) {
        // Rounded, since the two sums add the same weights in different orders.
        double score =
            Math.round(found.getValue().weight() / itemWeights[found.getKey()] * 1e6) / 1e6;
        if (score >= threshold && (best == null || score > best.score())) {
          best =
              leak(
                  found.getKey(), score, tokens, found.getValue().first(), found.getValue().last());
        }
      }
      return best != null ? Optional.of(best) : shortItem(tokens);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private SortedMap<Integer, Overlap> overlaps(Tokens tokens) throws IOException {
    SortedMap<Integer, Overlap> overlaps = new TreeMap<>();
    Set<String> seen = new HashSet<>();
    List<String> runs = tokens.grams(IndexFiles.GRAM_LENGTH);
    for (int start = 0; start < runs.size(); start++) {
      if (seen.add(runs.get(start)) && seek(grams, runs.get(start))) {
        Overlap overlap =
            new Overlap(1.0 / grams.docFreq(), start, start + IndexFiles.GRAM_LENGTH - 1);
        for (int item : items(grams)) {
          overlaps.merge(item, overlap, Overlap::plus);
        }
      }
    }
    return overlaps;
  }

  private Optional<Leak> shortItem(Tokens tokens) throws IOException {
    if (reader.getDocCount(IndexFiles.WHOLE) == 0) {
      return Optional.empty();
    }
    for (int length = IndexFiles.SHORTEST_BY_GRAMS - 1; length > 0; length--) {
      List<String> runs = tokens.grams(length);
      for (int first = 0; first < runs.size(); first++) {
        int last = first + length - 1;
        boolean midSentence =
            length >= SHORTEST_WITHIN_SENTENCE
                || tokens.list().subList(first, last + 1).stream().anyMatch(Token::isOperator);
        if (endsBetween(tokens, first - 1, midSentence)
            && endsBetween(tokens, last, midSentence)
            && seek(wholes, runs.get(first))) {
          return Optional.of(leak(items(wholes)[0], 1, tokens, first, last));
        }
      }
    }
    return Optional.empty();
  }

  /**
   * Whether an item may start or end after token {@code left}: {@code 2+3} is not in {@code 2+3*4}.
   */
  private static boolean endsBetween(Tokens tokens, int left, boolean midSentence) {
    if (left < 0 || left + 1 == tokens.list().size()) {
      return true;
    }
    Token before = tokens.list().get(left);
    Token after = tokens.list().get(left + 1);
    return before.sentence() != after.sentence()
        || (midSentence && !before.isOperator() && !after.isOperator());
  }

  private Leak leak(int item, double score, Tokens tokens, int first, int last) throws IOException {
    Document stored = reader.storedFields().document(item);
    return new Leak(
        stored.get(IndexFiles.BENCHMARK),
        stored.getField(IndexFiles.POSITION).numericValue().longValue(),
        score,
        tokens.text().substring(tokens.list().get(first).start(), tokens.list().get(last).end()),
        stored.get(IndexFiles.TEXT));
  }

  private static boolean seek(TermsEnum terms, String run) throws IOException {
    return terms.seekExact(new BytesRef(IndexFiles.term(run)));
  }

  private static int[] items(TermsEnum term) throws IOException {
    int[] items = new int[term.docFreq()];
    PostingsEnum postings = term.postings(null, PostingsEnum.NONE);
    for (int index = 0; postings.nextDoc() != DocIdSetIterator.NO_MORE_DOCS; index++) {
      items[index] = postings.docID();
    }
    return items;
  }
}
