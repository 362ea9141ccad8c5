package whetstone.internal.decontam;

import java.util.BitSet;
import java.util.HashSet;
import java.util.Set;
import whetstone.internal.core.LongIndex;
import whetstone.internal.curation.text.TokenKind;
import whetstone.internal.decontam.Wording.Kind;

/**
 * Measures how much two questions share in any order, for a copy whose sentences were rewritten. A
 * word counts once, however often it occurs. A formula counts only where a whole phrase is shared,
 * since all formulas are made of the same few letters and signs.
 */
final class WordOverlap {
  /** The least shared weight. A word weighs 2. */
  private static final int MIN_SHARED = 24;

  /** The longer question must share this part of its weight. */
  private static final double MIN_OF_LONGER = 0.4;

  private final QuestionParts parts;
  private final LongIndex terms;
  private final LongIndex phrases;
  private final Set<Long> numbers = new HashSet<>();

  private record Share(int shared, int total) {
    double ratio() {
      return (double) shared / Math.max(1, total);
    }
  }

  private WordOverlap(QuestionParts parts) {
    this.parts = parts;
    Wording wording = parts.wording;
    terms = new LongIndex(wording.size());
    phrases = new LongIndex(wording.size());
    for (int term = 0; term < wording.size(); term++) {
      terms.add(wording.term(term));
      if (term < wording.phrases()) {
        phrases.add(wording.phrase(term, false));
      }
      if (wording.tokens.kind(wording.token(term)) == TokenKind.NUMBER && !parts.asides.get(term)) {
        numbers.add(wording.term(term));
      }
    }
  }

  /**
   * Returns the share of the shorter question that the other has. It is 0 if each has a number that
   * the other lacks.
   */
  static double of(QuestionParts item, QuestionParts problem) {
    WordOverlap one = new WordOverlap(item);
    WordOverlap other = new WordOverlap(problem);
    if (!one.numbers.stream().allMatch(other.terms::contains)
        && !other.numbers.stream().allMatch(one.terms::contains)) {
      return 0;
    }
    Share ours = one.shareIn(other);
    Share theirs = other.shareIn(one);
    return Math.min(ours.shared, theirs.shared) >= MIN_SHARED
            && Math.min(ours.ratio(), theirs.ratio()) >= MIN_OF_LONGER
        ? Math.max(ours.ratio(), theirs.ratio())
        : 0;
  }

  private Share shareIn(WordOverlap other) {
    Wording wording = parts.wording;
    BitSet inSharedPhrase = new BitSet();
    for (int first = 0; first < wording.phrases(); first++) {
      if (other.phrases.contains(wording.phrase(first, false))) {
        inSharedPhrase.set(first, first + Wording.PHRASE);
      }
    }
    LongIndex seen = new LongIndex(wording.size());
    int shared = 0;
    int total = 0;
    for (int term = 0; term < wording.size(); term++) {
      Kind kind = wording.kind(term);
      boolean word = kind == Kind.WORD || kind == Kind.FACT;
      if (!parts.asides.get(term) && (!word || seen.isNew(wording.term(term)))) {
        total += kind.weight;
        shared +=
            (word ? other.terms.contains(wording.term(term)) : inSharedPhrase.get(term))
                ? kind.weight
                : 0;
      }
    }
    return new Share(shared, total);
  }
}
