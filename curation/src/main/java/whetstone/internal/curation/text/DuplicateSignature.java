package whetstone.internal.curation.text;

import com.google.common.primitives.Longs;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.LongIndex;
import whetstone.internal.core.Problem;
import whetstone.internal.curation.text.TokenizedText.Gap;
import whetstone.internal.verify.BuiltInVerifier.Trait;
import whetstone.internal.verify.Verifiers;

/**
 * Holds the hashes by which dedupe decides whether two problems are copies.
 *
 * <p>Exact copies have the same tokens. Near copies share most runs of three tokens, and also have
 * the same answer, the same numbers, operators and negations, and the same question. Overlap alone
 * would merge the many problems that ask different things about one long context, or the same thing
 * about different facts under one long preamble.
 */
public final class DuplicateSignature {
  /** A pair with similarity 0.8 shares one of these MinHash bands with a chance of 99.98%. */
  public static final int BANDS = 16;

  private static final int ROWS = 4;
  private static final int SHINGLE = 3;

  /** Where words are replaced, a shared preamble and question count as this many tokens at most. */
  private static final int MAX_FRAME = 40;

  private static final List<Long> LABELS =
      Stream.of("yes", "no", "true", "false", "unknown").map(AnswerKey::of).toList();

  /** Odd multipliers, each of which permutes the shingles' hashes. */
  private static final int[] PERMUTATIONS =
      IntStream.range(0, BANDS * ROWS).map(index -> (int) Hashes.chain(1, index) | 1).toArray();

  private final TokenizedText tokens;
  private final String verifier;
  private final long verifierHash;
  private final long answerKey;

  private @Nullable ComparisonData detail;

  /** The parts of a signature that are computed only when two problems are compared. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
  private record ComparisonData(
      long invariantHash, long[] words, long[] shingles, Question question, boolean guessable) {}

  /**
   * The hashes of the question's sentences, and the number of tokens in those that end the text.
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
  private record Question(long[] sentences, int closingTokens) {}

  public DuplicateSignature(String text, String verifier, long answerKey) {
    this.tokens = TokenizedText.of(text);
    this.verifier = verifier;
    this.verifierHash = SpecialTokens.hash(verifier);
    this.answerKey = answerKey;
  }

  public static DuplicateSignature of(Problem problem) {
    return new DuplicateSignature(
        problem.text(), problem.verifier(), AnswerKey.of(problem.answer()));
  }

  /** Equal for exact copies, whatever their answers. Halves 0 and 1 make 128 bits. */
  public long promptKey(int half) {
    return tokens.folded(verifierHash + half);
  }

  public long answerKey() {
    return answerKey;
  }

  /** Near copies almost surely share one of these; problems that share none are never compared. */
  public long[] buckets() {
    long[] shingles = shingles();
    int[] mixed = new int[shingles.length];
    for (int shingle = 0; shingle < mixed.length; shingle++) {
      mixed[shingle] = (int) Hashes.chain(0, shingles[shingle]);
    }
    long invariantHash = invariantHash();
    long[] buckets = new long[BANDS];
    for (int band = 0; band < BANDS; band++) {
      int[] minima = minima(mixed, band * ROWS);
      buckets[band] =
          Hashes.chain(
              Hashes.chain(invariantHash + band, ((long) minima[0] << 32) ^ minima[1]),
              ((long) minima[2] << 32) ^ minima[3]);
    }
    return buckets;
  }

  /** Computes four MinHash values in one pass, which keeps the processor's multipliers busy. */
  private static int[] minima(int[] hashes, int first) {
    int a = Integer.MAX_VALUE;
    int b = Integer.MAX_VALUE;
    int c = Integer.MAX_VALUE;
    int d = Integer.MAX_VALUE;
    for (int hash : hashes) {
      a = Math.min(a, hash * PERMUTATIONS[first]);
      b = Math.min(b, hash * PERMUTATIONS[first + 1]);
      c = Math.min(c, hash * PERMUTATIONS[first + 2]);
      d = Math.min(d, hash * PERMUTATIONS[first + 3]);
    }
    return new int[] {a, b, c, d};
  }

  /**
   * Returns the Jaccard similarity of the two, or less if they share little but a preamble and a
   * question. It is 0 if they differ in something that decides a problem.
   */
  public double similarity(DuplicateSignature other) {
    ComparisonData ours = detail();
    ComparisonData theirs = other.detail();
    if (ours.invariantHash != theirs.invariantHash
        || !eitherContains(ours.question.sentences, theirs.question.sentences)
        || (ours.guessable && !eitherContains(ours.words, theirs.words))) {
      return 0;
    }
    int shared = 0;
    for (long shingle : ours.shingles) {
      shared += Arrays.binarySearch(theirs.shingles, shingle) >= 0 ? 1 : 0;
    }
    double jaccard = (double) shared / (ours.shingles.length + theirs.shingles.length - shared);
    int replaced = Math.min(ours.shingles.length, theirs.shingles.length) - shared;
    if (replaced == 0) {
      return jaccard;
    }
    int frame =
        Arrays.mismatch(ours.words, theirs.words)
            + Math.min(ours.question.closingTokens, theirs.question.closingTokens);
    double counted = Math.max(0, shared - frame) + Math.min(frame, MAX_FRAME);
    return Math.min(jaccard, counted / (counted + 2 * replaced));
  }

  private static boolean eitherContains(long[] one, long[] other) {
    return Longs.indexOf(one, other) >= 0 || Longs.indexOf(other, one) >= 0;
  }

  /**
   * Whether two different problems may well have this answer by chance: it is a label, or the facts
   * have no numbers that it could be worked out from. One changed word then makes another problem.
   */
  private boolean isGuessable() {
    return Verifiers.hasTrait(verifier, Trait.FEW_ANSWERS)
        || LABELS.contains(answerKey)
        || (!Verifiers.hasTrait(verifier, Trait.ANSWER_IS_TESTS)
            && IntStream.range(0, tokens.size())
                .noneMatch(token -> tokens.kind(token) == TokenKind.NUMBER));
  }

  private long[] shingles() {
    return tokens.size() < SHINGLE ? new long[] {tokens.folded(0)} : tokens.grams(SHINGLE, false);
  }

  /**
   * Hashes what near copies must share exactly: verifier, answer, numbers, operators and negations.
   */
  private long invariantHash() {
    long hash = Hashes.chain(verifierHash, answerKey);
    for (int token = 0; token < tokens.size(); token++) {
      TokenKind kind = tokens.kind(token);
      // What is negated matters as much as the negation.
      if ((kind != TokenKind.WORD && kind != TokenKind.ASKING)
          || (token > 0 && tokens.kind(token - 1) == TokenKind.NEGATION)) {
        hash = Hashes.chain(hash, tokens.hash(token));
      }
    }
    return hash;
  }

  private ComparisonData detail() {
    if (detail == null) {
      LongIndex seen = new LongIndex(tokens.size());
      detail =
          new ComparisonData(
              invariantHash(),
              IntStream.range(0, tokens.size()).mapToLong(tokens::hash).toArray(),
              Arrays.stream(shingles()).filter(seen::isNew).sorted().toArray(),
              question(),
              isGuessable());
    }
    return detail;
  }

  /**
   * The sentences that make the question: each that asks, all after the last that does, the last of
   * several paragraphs, and the very last.
   */
  private Question question() {
    List<Long> sentences = new ArrayList<>();
    List<Integer> starts = new ArrayList<>();
    int paragraph = tokens.text().stripTrailing().lastIndexOf("\n\n");
    BitSet asking = new BitSet();
    int tail = Integer.MAX_VALUE;
    int start = 0;
    for (int end = 1; end <= tokens.size(); end++) {
      if (tokens.kind(end - 1) == TokenKind.ASKING || tokens.follows(end, Gap.QUESTION)) {
        asking.set(sentences.size());
      }
      if (tokens.follows(end, Gap.SENTENCE)) {
        if (paragraph >= 0 && tokens.start(start) > paragraph) {
          tail = Math.min(tail, sentences.size());
        }
        sentences.add(tokens.hash(start, end, 0));
        starts.add(start);
        start = end;
      }
    }
    tail = Math.min(tail, (asking.isEmpty() ? sentences.size() : asking.length()) - 1);
    // In "Max is sour. True or false?" the question starts a sentence early.
    boolean guessable = Verifiers.hasTrait(verifier, Trait.FEW_ANSWERS);
    int first = Math.max(0, guessable ? tail - 1 : tail);
    asking.set(first, sentences.size());
    return new Question(
        asking.stream().mapToLong(sentences::get).toArray(),
        starts.isEmpty() ? 0 : tokens.size() - starts.get(first));
  }
}
