package whetstone.internal.verify.math;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import whetstone.internal.verify.math.MathNode.Kind;

/** Recognises equations that only give a name to a value, and the solutions made of them. */
final class Assignments {
  private static final Set<Set<String>> CURVES =
      Set.of(Set.of("x", "y"), Set.of("r", "theta"), Set.of("rho", "theta"));

  private Assignments() {}

  /** Whether it is "x = …" with no x on the right. */
  static boolean isSolved(MathNode node) {
    return node.is(Kind.RELATION, "=")
        && node.first().isName()
        && !node.last().has(node.first()::equals);
  }

  /** "m + n = 7" gives the value of what was asked for, but "2x = 7" and "x + y = 0" do not. */
  static boolean namesAValue(MathNode node) {
    return node.is(Kind.RELATION, "=")
        && !node.first().has(part -> part.is(Kind.NUMBER))
        && node.last().isConstant()
        && !node.last().is(Kind.NUMBER, "0");
  }

  /**
   * Returns whether the left side is a ratio of two names, or is written in capitals as lengths and
   * angles are. A reference such as "x + y = 1" or "|z| = 1" may instead be a curve.
   */
  static boolean namesAQuantity(MathNode node) {
    if (!node.is(Kind.RELATION, "=") || node.first().isConstant() || !node.last().isConstant()) {
      return false;
    }
    MathNode left = node.first();
    boolean ratio =
        (left.is(Kind.QUOTIENT) || left.is(Kind.TUPLE, ":"))
            && left.parts().stream().allMatch(MathNode::isName);
    return ratio
        || (!left.has(part -> part.is(Kind.NUMBER) || part.is(Kind.SUM))
            && left.variables().stream().allMatch(name -> name.matches("[A-Z].*|angle|triangle")));
  }

  /** Whether it is "x = y = z = 2". */
  static boolean isCommonValue(MathNode node) {
    return node.text().matches("={2,}")
        && node.last().isConstant()
        && node.parts().subList(0, node.parts().size() - 1).stream().allMatch(MathNode::isName);
  }

  /**
   * Puts a function of x in place of a curve's y, or one of θ in place of its r. It is empty unless
   * the curve is linear in that letter, since otherwise the function may be only one branch.
   *
   * @param function an expression, with or without "y =" before it
   */
  static Optional<MathNode> substituted(MathNode curve, MathNode function) {
    MathNode value = isSolved(function) ? function.last() : function;
    Set<String> letters = curve.variables();
    letters.removeAll(value.variables());
    if (!curve.text().equals("=") || !CURVES.contains(curve.variables()) || letters.size() != 1) {
      return Optional.empty();
    }
    MathNode letter = MathNode.of(Kind.VARIABLE, letters.iterator().next());
    return letter.text().matches("y|r|rho")
            && (!isSolved(function) || function.first().equals(letter))
            && isLinear(curve, letter)
        ? Optional.of(curve.replace(Map.of(letter, value)))
        : Optional.empty();
  }

  /** Whether the letter occurs once, and only in sums, products and numerators. */
  private static boolean isLinear(MathNode node, MathNode letter) {
    List<MathNode> holders =
        node.parts().stream().filter(part -> part.has(letter::equals)).toList();
    if (holders.size() != 1) {
      return node.equals(letter);
    }
    return switch (node.kind()) {
      case RELATION, SUM, PRODUCT, NEGATIVE -> isLinear(holders.get(0), letter);
      case QUOTIENT -> isLinear(node.first(), letter);
      default -> false;
    };
  }

  /** The items of "y = 2, x = 1" in the order of their names, if the names differ as x and y do. */
  static Optional<List<MathNode>> coordinates(MathNode node) {
    if (!node.is(Kind.LIST, "") || !node.parts().stream().allMatch(Assignments::isSolved)) {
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

  /**
   * Groups "x = 1, y = 2; x = 3, y = 4" into its solutions, where the same names come round again.
   */
  static List<MathNode> solutions(List<MathNode> items) {
    if (items.size() < 4 || !items.stream().allMatch(Assignments::isSolved)) {
      return items;
    }
    int names = names(items).size();
    if (names < 2 || names == items.size()) {
      return items;
    }
    List<List<MathNode>> groups = Lists.partition(items, names);
    return groups.stream().allMatch(group -> names(group).size() == names)
        ? groups.stream().map(group -> MathNode.of(Kind.LIST, "", group)).toList()
        : items;
  }

  /** Whether it is "(x, y) = (1, 2)". */
  static boolean isOfTuples(MathNode node) {
    return isSolved(node)
        && node.first().is(Kind.TUPLE, "()")
        && node.last().is(Kind.TUPLE, "()")
        && node.first().parts().size() == node.last().parts().size();
  }

  /** Rewrites "(x, y) = (1, 2)" as "x = 1, y = 2". */
  static List<MathNode> oneByOne(MathNode tuples) {
    return Streams.zip(
            tuples.first().parts().stream(),
            tuples.last().parts().stream(),
            (name, value) -> MathNode.of(Kind.RELATION, "=", name, value))
        .toList();
  }

  private static Set<MathNode> names(List<MathNode> items) {
    return items.stream().map(MathNode::first).collect(Collectors.toSet());
  }
}
