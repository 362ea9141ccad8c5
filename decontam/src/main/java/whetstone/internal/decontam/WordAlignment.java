package whetstone.internal.decontam;

import com.google.common.base.Strings;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import whetstone.internal.decontam.Wording.Kind;

/**
 * Pairs the terms of an item with those of a problem. It finds their heaviest common subsequence,
 * in which a name may stand for another if it does so throughout. Words that were mistyped or moved
 * are then paired too.
 */
final class WordAlignment {
  /** The product of the two lengths above which they are not aligned. */
  static final long MAX_CELLS = 1 << 20;

  /** A term of the item and the problem's term that stands for it. */
  record Pair(int item, int problem) {}

  /** The pairs that are in the same order on both sides. */
  final List<Pair> anchors = new ArrayList<>();

  final BitSet pairedInItem = new BitSet();
  final BitSet pairedInProblem = new BitSet();

  private final Wording item;
  private final Wording problem;

  WordAlignment(Wording item, Wording problem) {
    this.item = item;
    this.problem = problem;
    for (Pair pair : withConsistentNames(subsequence())) {
      anchors.add(pair);
      pair(pair.item, pair.problem);
    }
    pairMovedRuns();
    pairNearbyWords();
  }

  boolean renames() {
    return anchors.stream().anyMatch(pair -> !isSame(pair.item, pair.problem));
  }

  private void pair(int ours, int theirs) {
    pairedInItem.set(ours);
    pairedInProblem.set(theirs);
  }

  private boolean isSame(int ours, int theirs) {
    return ours >= 0
        && theirs >= 0
        && ours < item.size()
        && theirs < problem.size()
        && item.term(ours) == problem.term(theirs);
  }

  /** Equal neighbours add to a pair's gain, so that a run is preferred to scattered terms. */
  private int gain(int ours, int theirs) {
    boolean same = item.term(ours) == problem.term(theirs);
    if (!same && (item.kind(ours) != Kind.NAME || problem.kind(theirs) != Kind.NAME)) {
      return 0;
    }
    return (same ? 3 * item.kind(ours).weight : 1)
        + (isSame(ours - 1, theirs - 1) ? 2 : 0)
        + (isSame(ours + 1, theirs + 1) ? 2 : 0);
  }

  private List<Pair> subsequence() {
    // best[i][j] is the greatest gain of the item from term i on and the problem from term j on.
    int[][] best = new int[item.size() + 1][problem.size() + 1];
    for (int ours = item.size() - 1; ours >= 0; ours--) {
      for (int theirs = problem.size() - 1; theirs >= 0; theirs--) {
        best[ours][theirs] =
            Math.max(
                best[ours + 1][theirs + 1] + gain(ours, theirs),
                Math.max(best[ours + 1][theirs], best[ours][theirs + 1]));
      }
    }
    List<Pair> pairs = new ArrayList<>();
    int ours = 0;
    int theirs = 0;
    while (ours < item.size() && theirs < problem.size()) {
      int gain = gain(ours, theirs);
      if (gain > 0 && best[ours][theirs] == best[ours + 1][theirs + 1] + gain) {
        pairs.add(new Pair(ours++, theirs++));
      } else if (best[ours][theirs] == best[ours + 1][theirs]) {
        ours++;
      } else {
        theirs++;
      }
    }
    return pairs;
  }

  /** Keeps a renamed pair only if each of its names has the other as its commonest partner. */
  private List<Pair> withConsistentNames(List<Pair> pairs) {
    Multiset<List<Long>> counts = HashMultiset.create();
    Map<Long, List<Long>> ours = new HashMap<>();
    Map<Long, List<Long>> theirs = new HashMap<>();
    for (Pair pair : pairs) {
      if (item.kind(pair.item) == Kind.NAME) {
        List<Long> names = names(pair);
        counts.add(names);
        ours.merge(names.get(0), names, (a, b) -> counts.count(b) > counts.count(a) ? b : a);
        theirs.merge(names.get(1), names, (a, b) -> counts.count(b) > counts.count(a) ? b : a);
      }
    }
    return pairs.stream()
        .filter(
            pair ->
                item.kind(pair.item) != Kind.NAME
                    || (names(pair).equals(ours.get(item.term(pair.item)))
                        && names(pair).equals(theirs.get(problem.term(pair.problem)))))
        .toList();
  }

  private List<Long> names(Pair pair) {
    return List.of(item.term(pair.item), problem.term(pair.problem));
  }

  /** Pairs runs of three terms or more that stand elsewhere in the problem. */
  private void pairMovedRuns() {
    for (int ours = 0; ours < item.size(); ours++) {
      for (int theirs = 0; theirs < problem.size() && !pairedInItem.get(ours); theirs++) {
        int length = 0;
        while (isSame(ours + length, theirs + length)
            && !pairedInItem.get(ours + length)
            && !pairedInProblem.get(theirs + length)) {
          length++;
        }
        if (length >= 3) {
          pairedInItem.set(ours, ours + length);
          pairedInProblem.set(theirs, theirs + length);
        }
      }
    }
  }

  /** Pairs each word that is left with a like one, up to two terms from where it would be. */
  private void pairNearbyWords() {
    int next = 0;
    int shift = anchors.isEmpty() ? 0 : anchors.get(0).problem - anchors.get(0).item;
    for (int ours = 0; ours < item.size(); ours++) {
      if (next < anchors.size() && anchors.get(next).item == ours) {
        shift = anchors.get(next++).problem - ours;
      }
      for (int theirs = Math.max(0, ours + shift - 2);
          theirs < Math.min(problem.size(), ours + shift + 3);
          theirs++) {
        if (!pairedInItem.get(ours)
            && !pairedInProblem.get(theirs)
            && item.kind(ours) == Kind.WORD
            && problem.kind(theirs) == Kind.WORD
            && isMistyped(item.text(ours, ours), problem.text(theirs, theirs))) {
          pair(ours, theirs);
        }
      }
    }
  }

  /** Whether two words of five letters or so differ by one letter, or by a swap of two. */
  private static boolean isMistyped(String one, String other) {
    int longer = Math.max(one.length(), other.length());
    int prefix = Strings.commonPrefix(one, other).length();
    int suffix = Strings.commonSuffix(one.substring(prefix), other.substring(prefix)).length();
    int differing = longer - prefix - suffix;
    return (longer >= 5 || one.length() != other.length())
        && (differing == 1
            || (differing == 2
                && one.length() == other.length()
                && one.charAt(prefix) == other.charAt(prefix + 1)
                && one.charAt(prefix + 1) == other.charAt(prefix)));
  }
}
