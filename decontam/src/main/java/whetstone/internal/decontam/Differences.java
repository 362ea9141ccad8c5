package whetstone.internal.decontam;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import whetstone.internal.decontam.WordAlignment.Pair;
import whetstone.internal.decontam.Wording.Kind;

/**
 * Weighs what an aligned item and problem share, and what sets them apart. A sentence that only one
 * of them has is no difference, unless the other has a sentence of its own in that place.
 */
final class Differences {
  /** The weight of the item's terms that the problem has, asides apart. */
  int shared;

  /** The weight of the item's sentences that the problem lacks, asides apart. */
  int omitted;

  /** The weight of the terms that were replaced, or put into or taken out of a sentence. */
  int differing;

  /** Whether one part of a sentence stands in the place of another. */
  boolean replaced;

  /** Whether one number stands in the place of another. */
  boolean renumbered;

  /** Whether exactly one of the two asks for its result to be turned into an integer. */
  final boolean converted;

  /** The alignment's anchors, less those that lie by chance in a sentence that is not shared. */
  final List<Pair> anchors = new ArrayList<>();

  Differences(
      QuestionParts item,
      AnswerEvidence itemAnswer,
      QuestionParts problem,
      AnswerEvidence answer,
      WordAlignment alignment) {
    int ourRequest = itemAnswer.mayBeInteger() ? item.conversion(alignment.pairedInItem) : -1;
    int theirRequest = answer.mayBeInteger() ? problem.conversion(alignment.pairedInProblem) : -1;
    converted = (ourRequest < 0) != (theirRequest < 0);
    Side ours = new Side(item, alignment.pairedInItem, converted ? ourRequest : -1);
    Side theirs = new Side(problem, alignment.pairedInProblem, converted ? theirRequest : -1);
    for (Pair pair : alignment.anchors) {
      if (ours.unshared.get(pair.item()) && theirs.unshared.get(pair.problem())) {
        ours.paired.clear(pair.item());
        theirs.paired.clear(pair.problem());
      } else {
        anchors.add(pair);
      }
    }
    shared =
        ours.paired.stream()
            .filter(term -> !item.asides.get(term))
            .map(term -> item.wording.kind(term).weight)
            .sum();
    Pair last = new Pair(-1, -1);
    for (int index = 0; index <= anchors.size(); index++) {
      Pair next =
          index < anchors.size()
              ? anchors.get(index)
              : new Pair(item.wording.size(), problem.wording.size());
      if (next.item() > last.item() + 1 || next.problem() > last.problem() + 1) {
        add(ours.gap(last.item() + 1, next.item()), theirs.gap(last.problem() + 1, next.problem()));
      }
      last = next;
    }
  }

  private void add(Gap ours, Gap theirs) {
    // "How many integers n satisfy" has a variable that "How many integers satisfy" does without.
    if (ours.inline + theirs.inline > 1 || ours.signs + theirs.signs > 0) {
      differing += Math.max(ours.inline, theirs.inline);
    }
    differing += Math.min(ours.sentences, theirs.sentences);
    omitted += ours.sentences;
    replaced |= ours.inline > 0 && theirs.inline > 0;
    renumbered |= ours.numbers > 0 && theirs.numbers > 0;
  }

  /** The unpaired terms between two anchors: their weight in shared and in other sentences. */
  private record Gap(int inline, int sentences, int numbers, int signs) {}

  /** One of the two questions. */
  private static final class Side {
    final Wording wording;
    final BitSet asides;
    final BitSet paired;

    /** The terms of the sentences of which less than half is paired. */
    final BitSet unshared = new BitSet();

    /** The terms that the other question need not have: asides, and a request for an integer. */
    final BitSet optional = new BitSet();

    Side(QuestionParts parts, BitSet paired, int conversion) {
      wording = parts.wording;
      asides = parts.asides;
      this.paired = (BitSet) paired.clone();
      optional.or(parts.asides);
      if (conversion >= 0) {
        optional.set(conversion, wording.size());
      }
      for (int sentence = 0; sentence + 1 < parts.sentences.length; sentence++) {
        int first = parts.sentences[sentence];
        int end = parts.sentences[sentence + 1];
        int balance = 0;
        for (int term = first; term < end; term++) {
          balance +=
              wording.kind(term).weight * (paired.get(term) ? 1 : optional.get(term) ? 0 : -1);
        }
        if (balance < 0) {
          unshared.set(first, end);
        }
      }
    }

    Gap gap(int first, int end) {
      int inline = 0;
      int sentences = 0;
      int numbers = 0;
      int signs = 0;
      for (int term = first; term < end; term++) {
        Kind kind = wording.kind(term);
        numbers += kind == Kind.FACT && !paired.get(term) && !asides.get(term) ? 1 : 0;
        if (!paired.get(term) && !optional.get(term)) {
          sentences += unshared.get(term) ? kind.weight : 0;
          inline += unshared.get(term) ? 0 : kind.weight;

          signs += kind == Kind.SIGN ? 1 : 0;
        }
      }
      return new Gap(inline, sentences, numbers, signs);
    }
  }
}
