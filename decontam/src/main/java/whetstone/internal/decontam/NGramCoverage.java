package whetstone.internal.decontam;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.PostingsEnum;
import org.apache.lucene.index.Terms;
import org.apache.lucene.index.TermsEnum;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.util.BytesRef;
import whetstone.internal.core.LongIndex;

/**
 * Finds the items of which a text may hold a given share, in one field of the index.
 *
 * <pre>
 * coverage(item) = Σ weight(n-grams of the item in the text) / Σ weight(n-grams of the item)
 * weight(n-gram) = 1 / (items that hold it)</pre>
 */
final class NGramCoverage {
  /** An n-gram that more items than this share may be left out of the lookups. */
  private static final int COMMON = 8;

  private final Terms terms;
  private final double[] weights;

  /** The weight that each item needs from the n-grams that are looked up. */
  private final double[] needed;

  /** A Bloom filter of those n-grams, so that few of a corpus's n-grams reach Lucene. */
  private final long[] filter;

  /** Items with less weight than {@code minWeight} are never found. */
  NGramCoverage(LeafReader reader, String field, double share, double minWeight)
      throws IOException {
    terms = Terms.getTerms(reader, field);
    weights = new double[reader.maxDoc()];
    int count = 0;
    for (TermsEnum term = terms.iterator(); term.next() != null; count++) {
      for (int item : items(term)) {
        weights[item] += 1.0 / term.docFreq();
      }
    }
    needed =
        Arrays.stream(weights)
            .map(weight -> weight < minWeight ? Double.POSITIVE_INFINITY : weight * share - 1e-9)
            .toArray();
    filter = new long[Integer.highestOneBit(count / 2 + 1)];
    for (TermsEnum term = terms.iterator(); term.next() != null; ) {
      int[] items = items(term);
      double weight = 1.0 / items.length;
      // A common n-gram is assumed present, if each of its items still needs over half of its
      // share.
      if (items.length > COMMON
          && Arrays.stream(items)
              .allMatch(item -> needed[item] - weight > weights[item] * share / 2)) {
        Arrays.stream(items).forEach(item -> needed[item] -= weight);
      } else if (Arrays.stream(items).anyMatch(item -> weights[item] >= minWeight)) {
        BytesRef bytes = term.term();
        long gram = ByteBuffer.wrap(bytes.bytes, bytes.offset, bytes.length).getLong();
        filter[word(gram)] |= bits(gram);
      }
    }
  }

  double weight(int item) {
    return weights[item];
  }

  private int word(long gram) {
    return (int) (gram >>> 32) & (filter.length - 1);
  }

  private static long bits(long gram) {
    return (1L << gram) | (1L << (gram >>> 6)) | (1L << (gram >>> 12)) | (1L << (gram >>> 18));
  }

  private static int[] items(TermsEnum term) throws IOException {
    int[] items = new int[term.docFreq()];
    PostingsEnum postings = term.postings(null, PostingsEnum.NONE);
    for (int index = 0; postings.nextDoc() != DocIdSetIterator.NO_MORE_DOCS; index++) {
      items[index] = postings.docID();
    }
    return items;
  }

  /** Searches the field. Each thread needs its own. */
  final class Search {
    private final TermsEnum term = terms.iterator();
    private final double[] found = new double[weights.length];
    private final int[] touched = new int[weights.length];

    /** Caches the items of each n-gram that was looked up, since a corpus repeats its phrases. */
    private LongIndex known = new LongIndex(1024);

    private final List<int[]> postings = new ArrayList<>();

    Search() throws IOException {}

    /** Gives {@code candidate} every item that {@code grams} cover enough of, and a few more. */
    void candidates(long[] grams, IntConsumer candidate) throws IOException {
      LongIndex seen = null;
      int count = 0;
      for (long gram : grams) {
        if (mayContain(gram)) {
          seen = seen == null ? new LongIndex(16) : seen;
          if (seen.isNew(gram)) {
            int[] items = itemsWith(gram);
            for (int item : items) {
              if (found[item] == 0) {
                touched[count++] = item;
              }
              found[item] += 1.0 / items.length;
            }
          }
        }
      }
      for (int index = 0; index < count; index++) {
        if (found[touched[index]] >= needed[touched[index]]) {
          candidate.accept(touched[index]);
        }
        found[touched[index]] = 0;
      }
    }

    /** The items that hold the n-gram. */
    int[] itemsWith(long gram) throws IOException {
      if (postings.size() == 1 << 18) {
        postings.clear();
        known = new LongIndex(1024);
      }
      int number = known.add(gram);
      if (number == postings.size()) {
        postings.add(term.seekExact(IndexFiles.term(gram)) ? items(term) : new int[0]);
      }
      return postings.get(number);
    }

    boolean mayContain(long gram) {
      return (filter[word(gram)] & bits(gram)) == bits(gram);
    }
  }
}
