package whetstone.internal.decontam;

import com.google.common.base.CharMatcher;
import com.google.common.base.Suppliers;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.LongIndex;
import whetstone.internal.curation.text.TokenKind;
import whetstone.internal.curation.text.TokenizedText;
import whetstone.internal.curation.text.TokenizedText.Gap;
import whetstone.internal.decontam.LeakMatch.Reason;

/** Decides whether one problem is a leak of a candidate item, a sibling of it, or unrelated. */
final class LeakClassifier {
  /** With the same numbers and the same answer, this part of the threshold is enough. */
  static final double CONFIRMED_SHARE = 0.75;

  private static final CharMatcher PUNCTUATION = CharMatcher.anyOf(":\"“”");

  private final TokenizedText tokens;
  private final AnswerEvidence answer;
  private final double threshold;
  private final NGramPositions exact;
  private final NGramPositions masked;

  /** Where each of a text's n-grams first starts. */
  private static final class NGramPositions {
    private final LongIndex numbers;
    private final int[] starts;

    NGramPositions(long[] grams) {
      numbers = new LongIndex(grams.length);
      starts = new int[grams.length];
      for (int start = grams.length - 1; start >= 0; start--) {
        starts[numbers.add(grams[start])] = start;
      }
    }

    int of(long gram) {
      int number = numbers.find(gram);
      return number < 0 ? -1 : starts[number];
    }
  }

  LeakClassifier(TokenizedText tokens, String answer, double threshold) {
    this.tokens = tokens;
    this.answer = AnswerEvidence.of(answer);
    this.threshold = threshold - 1e-9;
    exact = new NGramPositions(tokens.grams(ItemCore.GRAM, false));
    masked = new NGramPositions(tokens.grams(ItemCore.GRAM, true));
  }

  /** Compares with an item that is matched by its n-grams. */
  Optional<LeakMatch> classify(int number, ItemNGrams item) {
    double score = share(item, ItemNGrams.Gram::weight, gram -> exact.of(gram.hash()) >= 0);
    double shape = share(item, ItemNGrams.Gram::shapeWeight, gram -> masked.of(gram.shape()) >= 0);
    boolean renumbered =
        item.grams.stream()
            .anyMatch(gram -> exact.of(gram.hash()) < 0 && masked.of(gram.shape()) >= 0);
    Supplier<int[]> span = Suppliers.memoize(() -> span(item));
    Reason reason;
    if (renumbered) {
      reason = item.distinctive && Math.max(score, shape) >= threshold ? Reason.SIBLING : null;
      score = Math.max(score, shape);
    } else if (score >= threshold) {
      reason =
          asksAnotherQuestion(item)
              ? Reason.SIBLING
              : classifyByAnswer(
                  item,
                  score > 1 - 1e-9
                      && !formulaContinues(span.get()[0] - 1)
                      && !formulaContinues(span.get()[1]));
    } else {
      reason =
          score >= threshold * CONFIRMED_SHARE
                  && answer.confirms(item.answer)
                  && holdsFormulas(item)
              ? Reason.LEAK
              : null;
    }
    return reason == null
        ? Optional.empty()
        : Optional.of(new LeakMatch(reason, number, score, text(span.get()[0], span.get()[1])));
  }

  /** Compares with a short item, whose core is the tokens from {@code first} to {@code last}. */
  Optional<LeakMatch> classifyShort(int number, ItemNGrams item, int first, int last) {
    int offset = item.core.members().nextSetBit(0) - first;
    boolean phrase = last - first + 1 >= ItemCore.MIN_PHRASE_TOKENS;
    for (int token = first + 1; token <= last; token++) {
      if (formulaContinues(token - 1)
          && tokens.omittedOperator(token) != item.core.tokens().omittedOperator(token + offset)) {
        return Optional.empty();
      }
      phrase |= isJoined(token - 1);
    }
    if (!(endsAfter(first - 1, phrase) || hasNeighbour(item, first - 1, offset))
        || !(endsAfter(last, phrase) || hasNeighbour(item, last + 1, offset))) {
      return Optional.empty();
    }
    return Optional.ofNullable(
            classifyByAnswer(item, !formulaContinues(first - 1) && !formulaContinues(last)))
        .map(reason -> new LeakMatch(reason, number, 1, text(first, last)));
  }

  /** Whether the token is the one that the item's instruction has beside its core. */
  private boolean hasNeighbour(ItemNGrams item, int token, int offset) {
    TokenizedText theirs = item.core.tokens();
    return token + offset >= 0
        && token + offset < theirs.size()
        && theirs.hash(token + offset) == tokens.hash(token);
  }

  /**
   * A problem that holds all of an item leaks it, whatever its answer says. One that departs from
   * the item and has another answer is another problem.
   */
  private @Nullable Reason classifyByAnswer(ItemNGrams item, boolean coreIsWhole) {
    long held = Arrays.stream(item.extras).filter(gram -> exact.of(gram) >= 0).count();
    // A copy may lack the diagram or the options, but has no others in their place.
    boolean departs =
        held < item.extras.length && (item.core.isShort() || ItemCore.hasExtras(tokens.text()));
    if (answer.confirms(item.answer)) {
      return Reason.LEAK;
    }
    if ((departs || !coreIsWhole) && answer.contradicts(item.answer)) {
      return item.distinctive ? Reason.SIBLING : null;
    }
    // "Which of the following is true?" is no leak without its options.
    boolean generic =
        !item.distinctive && item.answer.strength() == AnswerEvidence.Strength.GUESSABLE;
    return generic && held * 2 < item.extras.length ? null : Reason.LEAK;
  }

  /**
   * Returns whether the problem asks something else about the item's context. An equal label may
   * then be chance.
   */
  private boolean asksAnotherQuestion(ItemNGrams item) {
    return item.distinctive
        && item.answer.strength() == AnswerEvidence.Strength.GUESSABLE
        && exact.of(item.grams.get(item.grams.size() - 1).hash()) < 0;
  }

  private static double share(
      ItemNGrams item, ToDoubleFunction<ItemNGrams.Gram> weight, Predicate<ItemNGrams.Gram> held) {
    double all = 0;
    double some = 0;
    for (ItemNGrams.Gram gram : item.grams) {
      all += weight.applyAsDouble(gram);
      some += held.test(gram) ? weight.applyAsDouble(gram) : 0;
    }
    return some / all;
  }

  /** Whether the problem has every number and operator of the item. */
  private boolean holdsFormulas(ItemNGrams item) {
    LongIndex own = new LongIndex(tokens.size());
    IntStream.range(0, tokens.size()).forEach(token -> own.add(tokens.hash(token)));
    TokenizedText theirs = item.core.tokens();
    return item.core.members().stream()
        .allMatch(token -> theirs.kind(token).isWord() || own.contains(theirs.hash(token)));
  }

  /** The first and last token of the shared n-grams, less those that lie far off by chance. */
  private int[] span(ItemNGrams item) {
    List<int[]> shared = new ArrayList<>();
    for (ItemNGrams.Gram gram : item.grams) {
      int start = exact.of(gram.hash()) >= 0 ? exact.of(gram.hash()) : masked.of(gram.shape());
      if (start >= 0) {
        shared.add(new int[] {start, start - gram.start()});
      }
    }
    int shift = shared.stream().mapToInt(pair -> pair[1]).sorted().toArray()[shared.size() / 2];
    IntSummaryStatistics starts =
        shared.stream()
            .filter(pair -> Math.abs(pair[1] - shift) <= item.core.tokens().size())
            .mapToInt(pair -> pair[0])
            .summaryStatistics();
    return new int[] {starts.getMin(), starts.getMax() + ItemCore.GRAM - 1};
  }

  private boolean breaksAfter(int left) {
    return left < 0 || tokens.follows(left + 1, Gap.LINE);
  }

  /** Whether one formula spans the gap after token {@code left}. */
  private boolean formulaContinues(int left) {
    return !breaksAfter(left)
        && !isProse(left)
        && !isProse(left + 1)
        && PUNCTUATION.matchesNoneOf(
            tokens
                .text()
                .substring(
                    Math.min(tokens.end(left), tokens.start(left + 1)), tokens.start(left + 1)));
  }

  /** Whether an operator lies at the gap after token {@code left}. */
  private boolean isJoined(int left) {
    return tokens.kind(left) == TokenKind.OPERATOR
        || tokens.kind(left + 1) == TokenKind.OPERATOR
        || tokens.omittedOperator(left + 1) != 0;
  }

  /** Whether a short item may start or end there: {@code 2+3} is not in {@code 2+3*4}. */
  private boolean endsAfter(int left, boolean phrase) {
    return breaksAfter(left) || (phrase && !(formulaContinues(left) && isJoined(left)));
  }

  /** A letter alone is a variable, unless it opens a phrase as "A" and "I" do. */
  private boolean isProse(int token) {
    return isFullWord(token)
        || (tokens.kind(token).isWord()
            && !breaksAfter(token)
            && !isJoined(token)
            && isFullWord(token + 1)
            && "AIa".contains(text(token, token)));
  }

  private boolean isFullWord(int token) {
    return tokens.kind(token).isWord()
        && (tokens.end(token) - tokens.start(token) > 1 || tokens.isSyllable(token));
  }

  private String text(int first, int last) {
    return tokens.text().substring(tokens.start(first), tokens.end(last));
  }
}
