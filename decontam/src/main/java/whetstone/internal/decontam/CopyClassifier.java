package whetstone.internal.decontam;

import com.google.common.base.Suppliers;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import whetstone.internal.decontam.AnswerEvidence.Strength;
import whetstone.internal.decontam.LeakMatch.Reason;
import whetstone.internal.decontam.WordAlignment.Pair;
import whetstone.internal.decontam.Wording.Kind;

/**
 * Decides whether a problem is a retyped copy of an item, by aligning the two questions. Another
 * answer does not hide a copy, since benchmarks often change what is to be given as the answer. It
 * only leaves less room for other differences.
 */
final class CopyClassifier {
  /** The least shared weight of a copy. A word weighs 2. */
  private static final int MIN_SHARED = 12;

  /** From this shared weight on, a text is too long to resemble another by chance. */
  private static final int DISTINCTIVE = 36;

  /** Without an equal answer, this part of the shorter question's phrases must be shared. */
  private static final double MIN_PHRASES = 0.2;

  /** Asking for an integer takes some rewording, so this part of the threshold is then enough. */
  private static final double CONVERTED_SHARE = 0.9;

  private final Wording problem;
  private final Supplier<QuestionParts> parts;
  private final AnswerEvidence answer;
  private final double threshold;

  CopyClassifier(Wording problem, String answer, double threshold) {
    this.problem = problem;
    this.parts = Suppliers.memoize(() -> new QuestionParts(problem));
    this.answer = AnswerEvidence.of(answer);
    this.threshold = threshold - 1e-9;
  }

  /** A quick test that most candidates fail, before their items are read. */
  boolean isWorthAligning(PhraseIndex.Candidate candidate, AnswerEvidence itemAnswer) {
    return candidate.share() >= MIN_PHRASES - 1e-9 || answer.confirms(itemAnswer);
  }

  Optional<LeakMatch> classify(PhraseIndex.Candidate candidate, ItemNGrams item) {
    Wording wording = item.parts().wording;
    boolean confirmed = answer.confirms(item.answer);
    if ((long) wording.size() * problem.size() > WordAlignment.MAX_CELLS) {
      return Optional.empty();
    }
    WordAlignment alignment = new WordAlignment(wording, problem);
    Differences found = new Differences(item.parts(), item.answer, parts.get(), answer, alignment);
    if (found.shared < MIN_SHARED || found.anchors.isEmpty()) {
      return Optional.empty();
    }
    double score = (double) found.shared / (found.shared + found.differing);
    Reason reason = null;
    boolean distinctive = found.shared >= DISTINCTIVE;
    if (!found.renumbered
        && (found.shared >= found.omitted || (confirmed && distinctive))
        && score >= threshold * (found.converted && distinctive ? CONVERTED_SHARE : 1)) {
      reason = byDifferences(item, alignment, found, score);
    }
    if (reason == null && confirmed) {
      score = WordOverlap.of(item.parts(), parts.get());
      reason = score >= threshold * LeakClassifier.CONFIRMED_SHARE ? Reason.LEAK : null;
    }
    List<Pair> anchors = found.anchors;
    return reason == null
        ? Optional.empty()
        : Optional.of(
            new LeakMatch(
                reason,
                candidate.item(),
                score,
                problem.text(anchors.get(0).problem(), anchors.get(anchors.size() - 1).problem())));
  }

  /** Judges two questions that differ little, and in no number. */
  private @Nullable Reason byDifferences(
      ItemNGrams item, WordAlignment alignment, Differences found, double score) {
    if (answer.confirms(item.answer)) {
      return Reason.LEAK;
    }
    if (item.hasOtherExtras(problem.tokens)) {
      return null;
    }
    boolean distinctive = found.shared >= DISTINCTIVE;
    if (answer.strength() == Strength.GUESSABLE || item.answer.strength() == Strength.GUESSABLE) {
      // With so few answers, one word or one fact may be all that tells two problems apart.
      return found.differing + found.omitted == 0 && distinctive && !alignment.renames()
          ? Reason.LEAK
          : null;
    }
    if (found.converted && (distinctive || !found.replaced)) {
      return Reason.LEAK;
    }
    if (found.differing == 0) {
      return distinctive || (found.omitted == 0 && hasSameBrackets(item, found))
          ? Reason.LEAK
          : null;
    }
    if (!answer.contradicts(item.answer)) {
      return distinctive ? Reason.LEAK : null;
    }
    return distinctive && score >= (1 + threshold) / 2 ? Reason.SIBLING : null;
  }

  /** Whether each sign lies within as many brackets in both: (2+3)*4 is not 2+3*4. */
  private boolean hasSameBrackets(ItemNGrams item, Differences found) {
    Wording wording = item.parts().wording;
    return found.anchors.stream()
        .filter(pair -> wording.kind(pair.item()) == Kind.SIGN)
        .allMatch(pair -> wording.depth(pair.item()) == problem.depth(pair.problem()));
  }
}
