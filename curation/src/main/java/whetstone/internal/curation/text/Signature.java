package whetstone.internal.curation.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.collect.Sets;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import whetstone.internal.curation.Hashes;
import whetstone.internal.curation.Problem;

/**
 * What decides whether two problems are copies.
 *
 * <p>Exact copies have the same tokens. Near copies share most runs of three tokens, and also have
 * the same answer, the same numbers, operators and negations, and the same question. Overlap alone
 * would merge the many problems that ask different things about one long context.
 */
public final class Signature {
  private static final int SHINGLE = 3;

  /** A pair with similarity 0.8 shares one of these MinHash bands with a chance of 99.98%. */
  private static final int BANDS = 16;

  private static final int ROWS = 4;

  private static final Set<String> DECISIVE_WORDS =
      Set.copyOf(
          Splitter.on(' ')
              .splitToList(
                  "no not never none neither nor cannot without except 不 没 无 非 zero one two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty hundred thousand million half twice double triple dozen plus minus times more less fewer 一 二 两 三 四 五 六 七 八 九 十 百 千 万"));

  private final Problem problem;
  private final Tokens tokens;

  public Signature(Problem problem) {
    this.problem = problem;
    this.tokens = Tokens.of(problem.text());
  }

  /** Equal for exact copies, whatever their answers. */
  public String promptKey() {
    return Hashes.hex(problem.verifier(), tokens.folded());
  }

  public String answerKey() {
    return Hashes.hex(problem.verifier(), Tokens.of(problem.answer()).folded());
  }

  /** Near copies almost surely share one of these; problems that share none are never compared. */
  public List<Long> buckets() {
    long[] minima = new long[BANDS * ROWS];
    Arrays.fill(minima, Long.MAX_VALUE);
    for (String shingle : shingles()) {
      SplittableRandom hashes =
          new SplittableRandom(Hashing.farmHashFingerprint64().hashString(shingle, UTF_8).asLong());
      for (int index = 0; index < minima.length; index++) {
        minima[index] = Math.min(minima[index], hashes.nextLong());
      }
    }
    long required = required();
    List<Long> buckets = new ArrayList<>();
    for (int band = 0; band < BANDS; band++) {
      Hasher hasher = Hashing.murmur3_128().newHasher().putLong(required).putInt(band);
      Arrays.stream(minima, band * ROWS, (band + 1) * ROWS).forEach(hasher::putLong);
      buckets.add(hasher.hash().asLong());
    }
    return buckets;
  }

  /** The Jaccard similarity of the two, or 0 if they differ in something that decides a problem. */
  public double similarity(Signature other) {
    if (required() != other.required() || !(other.asks(question()) || asks(other.question()))) {
      return 0;
    }
    Set<String> ours = shingles();
    Set<String> theirs = other.shingles();
    return (double) Sets.intersection(ours, theirs).size() / Sets.union(ours, theirs).size();
  }

  private Set<String> shingles() {
    return tokens.list().size() < SHINGLE
        ? Set.of(tokens.folded())
        : new HashSet<>(tokens.grams(SHINGLE));
  }

  /** A hash of all that near copies must have exactly alike. */
  private long required() {
    List<String> decisive =
        tokens.list().stream()
            .filter(
                token ->
                    !token.isWord()
                        || DECISIVE_WORDS.contains(token.spelling())
                        || token.spelling().endsWith("n't"))
            .map(Token::spelling)
            .toList();
    return Hashes.seed(answerKey(), String.join(" ", decisive));
  }

  /**
   * The tokens from the question on, options included. It starts at the last sentence with a
   * question mark (or just the last), or at the last of several paragraphs if that is earlier.
   */
  private List<String> question() {
    String text = tokens.text().stripTrailing();
    int mark = text.contains("?") ? text.lastIndexOf('?') : text.length();
    int paragraph = text.contains("\n\n") ? text.lastIndexOf("\n\n") : text.length();
    int sentence =
        tokens.list().stream()
            .filter(token -> token.start() < mark)
            .mapToInt(Token::sentence)
            .max()
            .orElse(0);
    return tokens.list().stream()
        .filter(token -> token.sentence() >= sentence || token.start() > paragraph)
        .map(Token::spelling)
        .toList();
  }

  /** Whether whole sentences of this problem say exactly {@code question}. */
  private boolean asks(List<String> question) {
    List<Token> list = tokens.list();
    int start = Collections.lastIndexOfSubList(tokens.spellings(), question);
    int end = start + question.size();
    return start >= 0 && isBoundary(list, start) && isBoundary(list, end);
  }

  private static boolean isBoundary(List<Token> list, int index) {
    return index == 0
        || index == list.size()
        || list.get(index - 1).sentence() != list.get(index).sentence();
  }
}
