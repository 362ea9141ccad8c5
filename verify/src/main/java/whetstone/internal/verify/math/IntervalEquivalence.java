package whetstone.internal.verify.math;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import whetstone.internal.verify.math.MathNode.Kind;

/** Compares sets of real numbers, whether written as intervals or as solved inequalities. */
final class IntervalEquivalence {
  static final MathNode INFINITY = MathNode.of(Kind.CONSTANT, "∞");
  static final MathNode MINUS_INFINITY = MathNode.of(Kind.NEGATIVE, INFINITY);

  /**
   * An end point just before or after a number, so that open and closed ends can be sorted
   * together.
   */
  private record Endpoint(MathNode at, boolean after) {}

  private record Interval(Endpoint from, Endpoint to) {}

  private static final Endpoint START = new Endpoint(MINUS_INFINITY, true);
  private static final Endpoint END = new Endpoint(INFINITY, false);

  private final WorkBudget budget;
  private final ExpressionEquivalence scalars;

  /** What the inequalities are about, which must be one thing. */
  private final Set<MathNode> subjects = new HashSet<>();

  IntervalEquivalence(WorkBudget budget) {
    this.budget = budget;
    this.scalars = new ExpressionEquivalence(budget);
  }

  /** Whether the node can only be meant as a region, which (1, 2) need not be. */
  static boolean isRegion(MathNode node) {
    return node.has(
        part ->
            part.is(Kind.UNION)
                || part.is(Kind.DIFFERENCE)
                || (part.is(Kind.RELATION) && !part.text().contains("=")));
  }

  /** Throws {@link NoValueException} unless both are regions with constant ends. */
  boolean same(MathNode left, MathNode right) {
    List<Interval> first = merged(intervals(left));
    List<Interval> second = merged(intervals(right));
    NoValueException.unless(subjects.size() <= 1);
    boolean same = first.size() == second.size();
    for (int index = 0; same && index < first.size(); index++) {
      same =
          compare(first.get(index).from(), second.get(index).from()) == 0
              && compare(first.get(index).to(), second.get(index).to()) == 0;
    }
    return same;
  }

  private List<Interval> intervals(MathNode node) {
    return switch (node.kind()) {
      case TUPLE -> {
        NoValueException.unless(node.parts().size() == 2 && node.text().length() == 2);
        Interval interval =
            new Interval(
                endpoint(node.first(), node.text().startsWith("(")),
                endpoint(node.last(), node.text().endsWith("]")));
        NoValueException.unless(compare(interval.from(), interval.to()) < 0);
        yield List.of(interval);
      }
      case UNION, LIST -> joined(node);
      case DIFFERENCE -> common(intervals(node.first()), complement(intervals(node.last())));
      case RELATION -> solved(node);
      case VARIABLE -> {
        NoValueException.unless(node.text().equals("R"));
        yield List.of(new Interval(START, END));
      }
      default -> List.of(new Interval(endpoint(node, false), endpoint(node, true)));
    };
  }

  /** "x > 1, x < 3" means both. "x < 1, x > 3" cannot, so it means either. */
  private List<Interval> joined(MathNode node) {
    boolean conditions = node.is(Kind.LIST, "") && !node.parts().isEmpty();
    List<Interval> either = new ArrayList<>();
    List<Interval> both = List.of(new Interval(START, END));
    for (MathNode part : node.parts()) {
      List<Interval> intervals = intervals(part);
      either.addAll(intervals);
      conditions &= part.is(Kind.RELATION);
      both = conditions ? common(both, intervals) : List.of();
    }
    return conditions && !both.isEmpty() ? both : either;
  }

  private List<Interval> solved(MathNode relation) {
    List<Interval> intervals = List.of(new Interval(START, END));
    for (int index = 0; index < relation.text().length(); index++) {
      MathNode left = relation.parts().get(index);
      MathNode right = relation.parts().get(index + 1);
      NoValueException.unless(left.isName() != right.isName());
      subjects.add(left.isName() ? left : right);
      MathNode bound = left.isName() ? right : left;
      char sign = relation.text().charAt(index);
      boolean strict = sign == '<' || sign == '>';
      List<Interval> allowed;
      if (sign == '=' || sign == '≠') {
        allowed = sign == '=' ? intervals(bound) : complement(intervals(bound));
      } else if ((sign == '<' || sign == '≤') == left.isName()) {
        allowed = List.of(new Interval(START, endpoint(bound, !strict)));
      } else {
        allowed = List.of(new Interval(endpoint(bound, strict), END));
      }
      intervals = common(intervals, allowed);
    }
    // A contradiction such as 3 < x < 1 is a mistake, and no way to write the empty set.
    NoValueException.unless(!intervals.isEmpty());
    return intervals;
  }

  private static Endpoint endpoint(MathNode at, boolean after) {
    MathNode value = at.is(Kind.QUANTITY, "°") ? at.first() : at;
    NoValueException.unless(value.isConstant());
    int infinity = ExpressionEquivalence.infinity(value);
    return infinity == 0 ? new Endpoint(value, after) : infinity < 0 ? START : END;
  }

  private List<Interval> common(List<Interval> left, List<Interval> right) {
    List<Interval> outside = new ArrayList<>(complement(left));
    outside.addAll(complement(right));
    return complement(outside);
  }

  private List<Interval> complement(List<Interval> intervals) {
    List<Interval> gaps = new ArrayList<>();
    Endpoint from = START;
    for (Interval interval : merged(intervals)) {
      gaps.add(new Interval(from, interval.from()));
      from = interval.to();
    }
    gaps.add(new Interval(from, END));
    gaps.removeIf(gap -> compare(gap.from(), gap.to()) >= 0);
    return gaps;
  }

  private List<Interval> merged(List<Interval> intervals) {
    // A longer sort would throw if ends that are too close to tell apart made the order unsound.
    NoValueException.unless(intervals.size() < 32);
    List<Interval> sorted = new ArrayList<>(intervals);
    sorted.sort((left, right) -> compare(left.from(), right.from()));
    List<Interval> merged = new ArrayList<>();
    for (Interval interval : sorted) {
      int last = merged.size() - 1;
      if (last < 0 || compare(merged.get(last).to(), interval.from()) < 0) {
        merged.add(interval);
      } else if (compare(merged.get(last).to(), interval.to()) < 0) {
        merged.set(last, new Interval(merged.get(last).from(), interval.to()));
      }
    }
    return merged;
  }

  private int compare(Endpoint left, Endpoint right) {
    budget.spend(1);
    int order = scalars.compare(left.at(), right.at());
    return order != 0 ? order : Boolean.compare(left.after(), right.after());
  }
}
