package whetstone.internal.curation.text;

import com.google.common.base.CharMatcher;
import java.util.Arrays;
import whetstone.internal.core.Hashes;

/**
 * A text as the normalised tokens that dedupe and decontam compare. Differences of case, Unicode
 * form, spacing, punctuation, Markdown and LaTeX spelling are removed. Numbers, operators and
 * brackets stay, since {@code 2+3} and {@code 7*9} are different problems. Each token is stored as
 * a hash.
 */
@SuppressWarnings("EnumOrdinal") // Kinds and gaps are packed in bytes, in memory only.
public final class TokenizedText {
  /** Recorded in saved indexes, which are built again if it differs. */
  public static final int VERSION = 1;

  /** The break that precedes a token, from the weakest to the strongest. */
  public enum Gap {
    NONE,
    LINE,
    SENTENCE,
    /** The end of a sentence that had a question mark. */
    QUESTION
  }

  private static final TokenKind[] KINDS = TokenKind.values();
  private static final Gap[] GAPS = Gap.values();
  private static final long ANY_NUMBER = SpecialTokens.hash("0");

  /** Operators that are also markdown: a quotation's mark, and a bullet or emphasis. */
  private static final long GREATER = SpecialTokens.hash(">");

  private static final long TIMES = SpecialTokens.hash("*");

  private final String text;
  private long[] hashes;

  /** For each token, its start and end in the text. */
  private int[] spans;

  /** For each token, its kind and the gap before it. */
  private byte[] traits;

  /** For each token, what {@link #omittedOperator} gives. */
  private byte[] omittedOperators = {};

  private int size;
  private Gap pending = Gap.SENTENCE;

  TokenizedText(String text) {
    this.text = text;
    hashes = new long[text.length() / 4 + 8];
    spans = new int[hashes.length * 2];
    traits = new byte[hashes.length * 2];
  }

  public static TokenizedText of(String text) {
    return new TextAnalyzer(text).run();
  }

  /**
   * Like {@link #of}, but leaves out {@code >} and {@code *}, which {@link #omittedOperator} then
   * reports. They cannot always be told from Markdown, and one stray token breaks five n-grams.
   * Other operators still make tokens, so different formulas are still told apart.
   */
  public static TokenizedText loose(String text) {
    TokenizedText all = of(text);
    all.omittedOperators = new byte[all.size + 1];
    int kept = 0;
    byte gap = 0;
    for (int token = 0; token < all.size; token++) {
      gap = (byte) Math.max(gap, all.traits[2 * token + 1]);
      if (all.hashes[token] == GREATER || all.hashes[token] == TIMES) {
        all.omittedOperators[kept] = (byte) (all.hashes[token] == GREATER ? '>' : '*');
      } else {
        all.hashes[kept] = all.hashes[token];
        all.spans[2 * kept] = all.start(token);
        all.spans[2 * kept + 1] = all.end(token);
        all.traits[2 * kept] = all.traits[2 * token];
        all.traits[2 * kept++ + 1] = gap;
        gap = 0;
      }
    }
    all.size = kept;
    return all;
  }

  /** The operator that {@link #loose} left out before the token, or 0. */
  public int omittedOperator(int token) {
    return token < omittedOperators.length ? omittedOperators[token] : 0;
  }

  /** The text after Unicode normalisation, which the tokens' offsets refer to. */
  public String text() {
    return text;
  }

  public int size() {
    return size;
  }

  public long hash(int token) {
    return hashes[token];
  }

  public TokenKind kind(int token) {
    return KINDS[traits[2 * token]];
  }

  public int start(int token) {
    return spans[2 * token];
  }

  public int end(int token) {
    return spans[2 * token + 1];
  }

  /** Whether the token is a syllable or character of a script that needs no spaces. */
  public boolean isSyllable(int token) {
    return start(token) < end(token) && UnspacedScripts.includes(text.codePointAt(start(token)));
  }

  /** Whether at least {@code gap} lies before the token, which may be the one past the last. */
  public boolean follows(int token, Gap gap) {
    return token == size
        ? gap != Gap.QUESTION || pending == gap
        : traits[2 * token + 1] >= gap.ordinal();
  }

  /** A hash of the tokens from {@code from} up to {@code to}. Seeds give independent hashes. */
  public long hash(int from, int to, long seed) {
    long hash = seed;
    for (int token = from; token < to; token++) {
      hash = Hashes.chain(hash, hashes[token]);
    }
    return hash;
  }

  /** Hashes all the tokens, so that texts which normalise alike get the same hash. */
  public long folded(long seed) {
    return size == 0 ? Hashes.seed(seed, text) : hash(0, size, seed);
  }

  /** A hash of every run of {@code length} tokens. If {@code masked}, all numbers are alike. */
  public long[] grams(int length, boolean masked) {
    long[] grams = new long[Math.max(0, size - length + 1)];
    long[] values = new long[size];
    long rolling = 0;
    for (int token = 0; token < size; token++) {
      values[token] =
          Hashes.chain(0, masked && kind(token).isNumber() ? ANY_NUMBER : hashes[token]);
      rolling = Long.rotateLeft(rolling, 7) ^ values[token];
      if (token >= length) {
        rolling ^= Long.rotateLeft(values[token - length], 7 * length);
      }
      if (token >= length - 1) {
        grams[token - length + 1] = rolling;
      }
    }
    return grams;
  }

  /** The value of a token whose kind is a number. */
  public double value(int token) {
    SpecialTokens.SpecialToken numeral = SpecialTokens.find(hashes[token]);
    return numeral != null
        ? numeral.value()
        : Double.parseDouble(
            CharMatcher.inRange('0', '9')
                .or(CharMatcher.is('.'))
                .retainFrom(text.substring(start(token), end(token))));
  }

  void add(long hash, TokenKind kind, int start, int end) {
    if (size == hashes.length) {
      hashes = Arrays.copyOf(hashes, size * 2);
      spans = Arrays.copyOf(spans, size * 4);
      traits = Arrays.copyOf(traits, size * 4);
    }
    hashes[size] = hash;
    spans[2 * size] = start;
    spans[2 * size + 1] = end;
    traits[2 * size] = (byte) kind.ordinal();
    traits[2 * size + 1] = (byte) pending.ordinal();
    size++;
    pending = Gap.NONE;
  }

  /** Notes a gap before the next token. */
  void addGap(Gap gap) {
    pending = gap.compareTo(pending) > 0 ? gap : pending;
  }

  /** Removes a token near the end. The next one inherits the gap before it. */
  void remove(int token) {
    byte gap = traits[2 * token + 1];
    size--;
    System.arraycopy(hashes, token + 1, hashes, token, size - token);
    System.arraycopy(spans, 2 * token + 2, spans, 2 * token, 2 * (size - token));
    System.arraycopy(traits, 2 * token + 2, traits, 2 * token, 2 * (size - token));
    if (token == size) {
      addGap(GAPS[gap]);
    } else {
      traits[2 * token + 1] = (byte) Math.max(gap, traits[2 * token + 1]);
    }
  }

  /** Whether the token {@code back} from the end, counting from 1, has this hash. */
  boolean endsWith(int back, long hash) {
    return size >= back && hashes[size - back] == hash;
  }
}
