package whetstone.internal.verify.math;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import whetstone.internal.verify.math.Node.Kind;

/** When a given answer means what the wanted one does. The relation is not symmetric. */
final class Equivalence {
  private static final Node HUNDRED = Node.number(100);

  private final Budget budget = new Budget();
  private final Scalars scalars = new Scalars(budget);

  /** False also if that cannot be shown within what is left of the budget. */
  boolean holds(Node wanted, Node given) {
    try {
      return same(wanted, given);
    } catch (Budget.Spent e) {
      return false;
    }
  }

  private boolean same(Node wanted, Node given) {
    budget.spend(1 + (wanted.size() + given.size()) / 4);
    return wanted.equals(given) || attempt(() -> sameSettled(settled(wanted), settled(given)));
  }

  private boolean attempt(BooleanSupplier reading) {
    try {
      return reading.getAsBoolean();
    } catch (NoValue e) {
      budget.spend(10);
      return false;
    }
  }

  /** Cuts a chain such as x = 2/4 = 0.5 down to one value, if its steps are true. */
  private Node settled(Node node) {
    if (!node.is(Kind.RELATION) || !node.text().replace("=", "").isEmpty()) {
      return node;
    }
    boolean named = !node.first().isConstant();
    List<Node> values = node.parts().subList(named ? 1 : 0, node.parts().size());
    if (values.size() == 1 || !values.stream().allMatch(Node::isConstant)) {
      return node;
    }
    Node value = isUndone(node.last()) ? values.get(0) : node.last();
    for (Node step : values) {
      NoValue.unless(same(step, value) && (!step.is(Kind.QUANTITY) || Units.isKnown(step.text())));
    }
    return named ? Node.of(Kind.RELATION, "=", node.first(), value) : value;
  }

  private boolean sameSettled(Node wanted, Node given) {
    if (given.is(Kind.ROUNDED)) {
      return isHonest(given) && (same(wanted, given.first()) || same(wanted, given.last()));
    }
    if (wanted.is(Kind.ROUNDED)) {
      return same(wanted.first(), given) || same(wanted.last(), given);
    }
    if ((Region.isMeant(wanted) || Region.isMeant(given))
        && attempt(() -> new Region(budget).same(wanted, given))) {
      return true;
    }
    if (wanted.is(Kind.RELATION) && given.is(Kind.RELATION)) {
      return sameRelation(wanted, given);
    }
    if (wanted.is(Kind.RELATION) && !listsAlike(given, wanted)) {
      return isSolved(wanted) && same(wanted.last(), given);
    }
    if (given.is(Kind.RELATION) && !listsAlike(wanted, given)) {
      return (isSolved(given) || namesAValue(given)) && same(wanted, given.last());
    }
    if (wanted.is(Kind.LIST) || given.is(Kind.LIST)) {
      return sameList(wanted, given);
    }
    if (wanted.is(Kind.QUANTITY) || given.is(Kind.QUANTITY)) {
      return sameQuantity(wanted, given);
    }
    if (wanted.is(Kind.UNION) && given.is(Kind.UNION)) {
      return inAnyOrder(wanted.parts(), given.parts());
    }
    if (wanted.is(Kind.MATRIX) && given.is(Kind.MATRIX)) {
      return inOrder(wanted.parts(), given.parts());
    }
    Node left = vector(wanted);
    Node right = vector(given);
    if (left.is(Kind.TUPLE) && right.is(Kind.TUPLE)) {
      return left.text().equals(right.text()) && inOrder(left.parts(), right.parts());
    }
    return sameScalar(fraction(wanted, given), fraction(given, wanted));
  }

  /** Whether the list has items such as "x = 1", whose names the relation's must be held to. */
  private static boolean listsAlike(Node list, Node relation) {
    return list.is(Kind.LIST)
        && list.has(Equivalence::isSolved)
        && !relation.first().is(Kind.TUPLE);
  }

  /** Whether the right of "≈" is a rounding of the left, and no second guess. */
  private boolean isHonest(Node rounded) {
    Node exact = withoutUnit(rounded.first());
    Node decimal = withoutUnit(rounded.last());
    if (isPercent(rounded.last()) && !isPercent(rounded.first())) {
      exact = Node.of(Kind.PRODUCT, exact, HUNDRED);
    }
    return Scalars.isDecimal(decimal) && scalars.roundsTo(exact, decimal);
  }

  private boolean sameScalar(Node wanted, Node given) {
    if (Scalars.infinity(wanted) != 0) {
      return Scalars.infinity(wanted) == Scalars.infinity(given);
    }
    if (wanted.isPlain() && isUndone(given)) {
      return false;
    }
    // Terms in another order need no values, which may be out of range.
    if ((wanted.is(Kind.SUM) || wanted.is(Kind.PRODUCT))
        && given.is(wanted.kind())
        && HashMultiset.create(wanted.parts()).equals(HashMultiset.create(given.parts()))) {
      return true;
    }
    return Scalars.isLongDecimal(wanted)
        ? scalars.roundsTo(given, wanted)
        : scalars.same(wanted, given);
  }

  /** A model asked for 398+4 must not be paid for saying 398+4. */
  private static boolean isUndone(Node value) {
    return value.has(
        node ->
            (node.is(Kind.SUM) || node.is(Kind.PRODUCT))
                && node.parts().stream().filter(Node::isPlain).count() > 1);
  }

  private boolean sameQuantity(Node wanted, Node given) {
    Node expected = withoutUnit(wanted);
    Node offered = withoutUnit(given);
    if (wanted.is(Kind.QUANTITY) && given.is(Kind.QUANTITY)) {
      return Units.agree(wanted.text(), given.text()) && same(expected, offered);
    }
    // After 1 a noun is singular, and so cannot be told from any other word.
    if (given.is(Kind.QUANTITY) && !Units.isKnown(given.text()) && !offered.is(Kind.NUMBER, "1")) {
      return false;
    }
    return same(expected, offered)
        || (isPercent(wanted) && same(Node.of(Kind.QUOTIENT, expected, HUNDRED), offered))
        || (isPercent(given) && same(expected, Node.of(Kind.QUOTIENT, offered, HUNDRED)));
  }

  private static boolean isPercent(Node node) {
    return node.is(Kind.QUANTITY) && Units.isPercent(node.text());
  }

  private static Node withoutUnit(Node node) {
    return node.is(Kind.QUANTITY) ? node.first() : node;
  }

  /** Whether it is "x = …" with no x on the right. */
  private static boolean isSolved(Node node) {
    return node.is(Kind.RELATION, "=")
        && node.first().isName()
        && !node.last().has(node.first()::equals);
  }

  /** "m + n = 7" gives the value of what was asked for, but "2x = 7" and "x + y = 0" do not. */
  private static boolean namesAValue(Node node) {
    return node.is(Kind.RELATION, "=")
        && !node.first().has(part -> part.is(Kind.NUMBER))
        && node.last().isConstant()
        && !node.last().is(Kind.NUMBER, "0");
  }

  private boolean sameRelation(Node wanted, Node given) {
    if (sameSides(wanted, given) || sameSides(wanted, reversed(given))) {
      return true;
    }
    if (isGraph(wanted, given) || isGraph(given, wanted)) {
      return same(wanted.last(), given.last());
    }
    // Where the reference is solved, an equivalent relation may be no more than the question.
    boolean solved =
        (wanted.first().isName() && wanted.last().isConstant())
            || (wanted.last().isName() && wanted.first().isConstant());
    if (solved || wanted.parts().size() > 2 || given.parts().size() > 2) {
      return false;
    }
    Node facing = wanted.text().equals(given.text()) ? given : reversed(given);
    boolean anySign = "=≠".contains(wanted.text());
    return wanted.text().equals(facing.text())
        && scalars.proportional(difference(wanted), difference(facing), anySign);
  }

  /** Whether one is "y = …" and the other "f(x) = …". */
  private static boolean isGraph(Node curve, Node function) {
    return isSolved(curve)
        && isSolved(function)
        && curve.first().is(Kind.VARIABLE, "y")
        && function.first().is(Kind.CALL)
        && !curve.last().isConstant();
  }

  private boolean sameSides(Node wanted, Node given) {
    return wanted.text().equals(given.text()) && inOrder(wanted.parts(), given.parts());
  }

  private static Node reversed(Node relation) {
    StringBuilder signs = new StringBuilder();
    relation.text().chars().forEach(sign -> signs.append("=≠><≥≤".charAt("=≠<>≤≥".indexOf(sign))));
    return Node.of(Kind.RELATION, signs.reverse().toString(), Lists.reverse(relation.parts()));
  }

  private static Node difference(Node relation) {
    return Node.of(Kind.SUM, relation.first(), Node.of(Kind.NEGATIVE, relation.last()));
  }

  private boolean sameList(Node wanted, Node given) {
    Optional<List<Node>> wantedPoint = coordinates(wanted);
    if (wantedPoint.isPresent() && !given.has(part -> part.is(Kind.RELATION))) {
      // Without their names, only the order says which value is which.
      return (given.is(Kind.LIST, "") && inOrder(wanted.parts(), given.parts()))
          || (given.is(Kind.TUPLE, "()") && inOrder(wantedPoint.get(), given.parts()));
    }
    Optional<List<Node>> givenPoint = coordinates(given);
    if (wanted.is(Kind.TUPLE, "()") && givenPoint.isPresent()) {
      return inOrder(wanted.parts(), givenPoint.get());
    }
    if (wanted.is(Kind.LIST) && given.is(Kind.LIST)) {
      return inAnyOrder(wanted.parts(), given.parts());
    }
    // "1/2 or 0.5" is one answer.
    List<Node> items = (wanted.is(Kind.LIST) ? wanted : given).parts();
    return !items.isEmpty()
        && items.stream()
            .allMatch(item -> wanted.is(Kind.LIST) ? same(item, given) : same(wanted, item));
  }

  /** The items of "y = 2, x = 1" in the order of their names, if the names differ as x and y do. */
  private static Optional<List<Node>> coordinates(Node node) {
    if (!node.is(Kind.LIST, "") || !node.parts().stream().allMatch(Equivalence::isSolved)) {
      return Optional.empty();
    }
    long names =
        node.parts().stream()
            .map(item -> item.first().text().replaceAll("_.*", ""))
            .distinct()
            .count();
    return names > 1 && names == node.parts().size()
        ? Optional.of(
            node.parts().stream()
                .sorted(Comparator.comparing(item -> item.first().text()))
                .toList())
        : Optional.empty();
  }

  /** A matrix of one row or one column as a point. */
  private static Node vector(Node node) {
    if (!node.is(Kind.MATRIX)) {
      return node;
    }
    if (node.parts().stream().allMatch(row -> row.parts().size() == 1)) {
      return Node.of(Kind.TUPLE, "()", node.parts().stream().map(Node::first).toList());
    }
    return node.parts().size() == 1 ? node.first() : node;
  }

  /** The ratio 1:2 as a fraction, if that is what the other answer is. */
  private static Node fraction(Node node, Node other) {
    return node.is(Kind.TUPLE, ":") && node.parts().size() == 2 && other.is(Kind.QUOTIENT)
        ? Node.of(Kind.QUOTIENT, "", node.parts())
        : node;
  }

  private boolean inOrder(List<Node> wanted, List<Node> given) {
    boolean same = wanted.size() == given.size();
    for (int index = 0; same && index < wanted.size(); index++) {
      same = same(wanted.get(index), given.get(index));
    }
    return same;
  }

  /** Repeats count, as they do among the roots of a polynomial. */
  private boolean inAnyOrder(List<Node> wanted, List<Node> given) {
    if (wanted.size() != given.size()) {
      return false;
    }
    // Items that are written alike pair off first, so a long shuffled list needs no arithmetic.
    List<Node> left = new ArrayList<>(given);
    List<Node> unmatched = new ArrayList<>();
    for (Node item : wanted) {
      budget.spend(1 + left.size() / 16);
      if (!left.remove(item)) {
        unmatched.add(item);
      }
    }
    for (Node item : unmatched) {
      Optional<Node> match = left.stream().filter(other -> same(item, other)).findFirst();
      if (match.isEmpty()) {
        return false;
      }
      left.remove(match.get());
    }
    return true;
  }
}
