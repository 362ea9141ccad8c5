package whetstone.internal.verify.math;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import whetstone.internal.verify.math.MathNode.Kind;

/** Compares sets of real numbers, whether written as intervals or as solved inequalities. */
final class IntervalEquivalence {
  static final MathNode ABOVE_ALL = MathNode.of(Kind.CONSTANT, "∞");
  static final MathNode BELOW_ALL = MathNode.of(Kind.NEGATIVE, ABOVE_ALL);

  /** A place just before a number or just after it, so that open and closed ends sort alike. */
  private record Cut(MathNode at, boolean after) {}

  private record Span(Cut from, Cut to) {}

  private static final Cut START = new Cut(BELOW_ALL, true);
  private static final Cut END = new Cut(ABOVE_ALL, false);

  private final WorkBudget budget;
  private final ExpressionEquivalence scalars;

  /** What the inequalities are about, which must be one thing. */
  private final Set<MathNode> subjects = new HashSet<>();

  IntervalEquivalence(WorkBudget budget) {
    this.budget = budget;
    this.scalars = new ExpressionEquivalence(budget);
  }

  /** Whether the node can only be meant as a region, which (1, 2) need not be. */
  static boolean isMeant(MathNode node) {
    return node.has(
        part ->
            part.is(Kind.UNION)
                || part.is(Kind.DIFFERENCE)
                || (part.is(Kind.RELATION) && !part.text().contains("=")));
  }

  /** Throws {@link NoValueException} unless both are regions with constant ends. */
  boolean same(MathNode left, MathNode right) {
    List<Span> first = merged(spans(left));
    List<Span> second = merged(spans(right));
    NoValueException.unless(subjects.size() <= 1);
    boolean same = first.size() == second.size();
    for (int index = 0; same && index < first.size(); index++) {
      same =
          compare(first.get(index).from(), second.get(index).from()) == 0
              && compare(first.get(index).to(), second.get(index).to()) == 0;
    }
    return same;
  }

  private List<Span> spans(MathNode node) {
    return switch (node.kind()) {
      case TUPLE -> {
        NoValueException.unless(node.parts().size() == 2 && node.text().length() == 2);
        Span span =
            new Span(
                cut(node.first(), node.text().startsWith("(")),
                cut(node.last(), node.text().endsWith("]")));
        NoValueException.unless(compare(span.from(), span.to()) < 0);
        yield List.of(span);
      }
      case UNION, LIST -> joined(node);
      case DIFFERENCE -> common(spans(node.first()), complement(spans(node.last())));
      case RELATION -> solved(node);
      default -> List.of(new Span(cut(node, false), cut(node, true)));
    };
  }

  /** "x > 1, x < 3" means both. "x < 1, x > 3" cannot, so it means either. */
  private List<Span> joined(MathNode node) {
    boolean conditions = node.is(Kind.LIST, "") && !node.parts().isEmpty();
    List<Span> either = new ArrayList<>();
    List<Span> both = List.of(new Span(START, END));
    for (MathNode part : node.parts()) {
      List<Span> spans = spans(part);
      either.addAll(spans);
      conditions &= part.is(Kind.RELATION);
      both = conditions ? common(both, spans) : List.of();
    }
    return conditions && !both.isEmpty() ? both : either;
  }

  private List<Span> solved(MathNode relation) {
    List<Span> spans = List.of(new Span(START, END));
    for (int index = 0; index < relation.text().length(); index++) {
      MathNode left = relation.parts().get(index);
      MathNode right = relation.parts().get(index + 1);
      NoValueException.unless(left.isName() != right.isName());
      subjects.add(left.isName() ? left : right);
      MathNode bound = left.isName() ? right : left;
      char sign = relation.text().charAt(index);
      boolean strict = sign == '<' || sign == '>';
      List<Span> allowed;
      if (sign == '=' || sign == '≠') {
        allowed = sign == '=' ? spans(bound) : complement(spans(bound));
      } else if ((sign == '<' || sign == '≤') == left.isName()) {
        allowed = List.of(new Span(START, cut(bound, !strict)));
      } else {
        allowed = List.of(new Span(cut(bound, strict), END));
      }
      spans = common(spans, allowed);
    }
    // A contradiction such as 3 < x < 1 is a mistake, and no way to write the empty set.
    NoValueException.unless(!spans.isEmpty());
    return spans;
  }

  private static Cut cut(MathNode at, boolean after) {
    MathNode value = at.is(Kind.QUANTITY, "°") ? at.first() : at;
    NoValueException.unless(value.isConstant());
    int infinity = ExpressionEquivalence.infinity(value);
    return infinity == 0 ? new Cut(value, after) : infinity < 0 ? START : END;
  }

  private List<Span> common(List<Span> left, List<Span> right) {
    List<Span> outside = new ArrayList<>(complement(left));
    outside.addAll(complement(right));
    return complement(outside);
  }

  private List<Span> complement(List<Span> spans) {
    List<Span> gaps = new ArrayList<>();
    Cut from = START;
    for (Span span : merged(spans)) {
      gaps.add(new Span(from, span.from()));
      from = span.to();
    }
    gaps.add(new Span(from, END));
    gaps.removeIf(gap -> compare(gap.from(), gap.to()) >= 0);
    return gaps;
  }

  private List<Span> merged(List<Span> spans) {
    // A longer sort would throw if ends that are too close to tell apart made the order unsound.
    NoValueException.unless(spans.size() < 32);
    List<Span> sorted = new ArrayList<>(spans);
    sorted.sort((left, right) -> compare(left.from(), right.from()));
    List<Span> merged = new ArrayList<>();
    for (Span span : sorted) {
      int last = merged.size() - 1;
      if (last < 0 || compare(merged.get(last).to(), span.from()) < 0) {
        merged.add(span);
      } else if (compare(merged.get(last).to(), span.to()) < 0) {
        merged.set(last, new Span(merged.get(last).from(), span.to()));
      }
    }
    return merged;
  }

  private int compare(Cut left, Cut right) {
    budget.spend(1);
    int order = scalars.compare(left.at(), right.at());
    return order != 0 ? order : Boolean.compare(left.after(), right.after());
  }
}
