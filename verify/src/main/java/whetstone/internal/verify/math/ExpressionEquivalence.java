package whetstone.internal.verify.math;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import whetstone.internal.verify.math.MathNode.Kind;

/** Compares expressions by their values at seeded points. */
final class ExpressionEquivalence {
  /** How far from zero each point may lie. Small and large ones tell |x - 50| from 50 - x. */
  private static final int[] MAGNITUDE_LIMITS = {1, 4, 20, 1000, 1, 1000, 4, 4, 20};

  /** The points before this have only positive values. */
  private static final int FIRST_SIGNED = 4;

  private static final int DENOMINATOR = 1009;
  private static final int MIN_POINTS = 3;

  private final WorkBudget budget;
  private final Arithmetic arithmetic;
  private final IdentityHashMap<MathNode, NumericValue> constants = new IdentityHashMap<>(8);

  ExpressionEquivalence(WorkBudget budget) {
    this.budget = budget;
    this.arithmetic = new Arithmetic(budget);
  }

  private record ValuePair(NumericValue left, NumericValue right) {}

  boolean same(MathNode left, MathNode right) {
    if (left.isConstant() && right.isConstant()) {
      return arithmetic.same(constant(left), constant(right));
    }
    List<ValuePair> pairs = sample(left, right);
    return pairs.stream().allMatch(pair -> arithmetic.same(pair.left(), pair.right()));
  }

  /** Whether one is the other times a constant, which must be positive unless {@code anySign}. */
  boolean proportional(MathNode left, MathNode right, boolean anySign) {
    List<NumericValue> ratios = new ArrayList<>();
    for (ValuePair pair : sample(left, right)) {
      boolean zero = arithmetic.same(pair.left(), Rational.ZERO);
      if (zero != arithmetic.same(pair.right(), Rational.ZERO)) {
        return false;
      }
      if (!zero) {
        ratios.add(arithmetic.over(pair.left(), pair.right()));
      }
    }
    return ratios.size() >= MIN_POINTS
        && ratios.stream().allMatch(ratio -> arithmetic.same(ratio, ratios.get(0)))
        && (anySign || ratios.get(0).sign() > 0);
  }

  /** Whether {@code exact} rounds to {@code decimal}, or would as a double. */
  boolean roundsTo(MathNode exact, MathNode decimal) {
    BigDecimal digits = digits(decimal);
    BigDecimal slack =
        digits.ulp().multiply(new BigDecimal("0.5")).max(digits.scaleByPowerOfTen(-15));
    NumericValue gap = arithmetic.abs(arithmetic.minus(constant(exact), constant(decimal)));
    return arithmetic.minus(gap, Rational.of(slack)).sign() <= 0;
  }

  /** A data set's 0.6666666667 stands for 2/3: nobody means so long a decimal exactly. */
  static boolean isLongDecimal(MathNode node) {
    if (!isDecimal(node)) {
      return false;
    }
    BigDecimal digits = digits(node).stripTrailingZeros();
    return digits.scale() >= 8 && digits.precision() >= 9;
  }

  static boolean isDecimal(MathNode node) {
    return (node.is(Kind.NEGATIVE) ? node.first() : node).is(Kind.NUMBER);
  }

  static BigDecimal digits(MathNode decimal) {
    return new BigDecimal((decimal.is(Kind.NEGATIVE) ? decimal.first() : decimal).text());
  }

  /** Orders two real constants, either of which may be infinite. */
  int compare(MathNode left, MathNode right) {
    return infinity(left) != 0 || infinity(right) != 0
        ? Integer.compare(infinity(left), infinity(right))
        : arithmetic.minus(constant(left), constant(right)).sign();
  }

  static int infinity(MathNode node) {
    return node.is(Kind.NEGATIVE) ? -infinity(node.first()) : node.is(Kind.CONSTANT, "∞") ? 1 : 0;
  }

  private NumericValue constant(MathNode node) {
    return new ExpressionEvaluator(budget, Map.of(), constants).of(node);
  }

  /** Both values, at each point where both are defined. */
  private List<ValuePair> sample(MathNode left, MathNode right) {
    budget.spend(left.size() + right.size());
    Set<String> names = left.variables();
    names.addAll(right.variables());
    boolean whole =
        left.has(ExpressionEquivalence::counts) || right.has(ExpressionEquivalence::counts);
    boolean signMatters =
        left.has(ExpressionEquivalence::isAbsolute) || right.has(ExpressionEquivalence::isAbsolute);
    List<ValuePair> pairs = new ArrayList<>();
    // With no branch or corner in either, agreement anywhere is agreement everywhere.
    int enough =
        whole
                || left.has(ExpressionEquivalence::isPiecewise)
                || right.has(ExpressionEquivalence::isPiecewise)
            ? MAGNITUDE_LIMITS.length
            : MIN_POINTS;
    for (int index = 0; index < MAGNITUDE_LIMITS.length && pairs.size() < enough; index++) {
      ExpressionEvaluator evaluator =
          new ExpressionEvaluator(budget, point(names, index, whole), constants);
      try {
        ValuePair pair = new ValuePair(evaluator.of(left), evaluator.of(right));
        // √x √y is √(xy) to anyone who writes it, though not for negative x and y.
        if (index < FIRST_SIGNED || signMatters || !evaluator.becameComplex()) {
          pairs.add(pair);
        }
      } catch (NoValueException undefined) {
        budget.spend(10);
      }
    }
    NoValueException.unless(pairs.size() >= MIN_POINTS);
    return pairs;
  }

  private static boolean counts(MathNode node) {
    return (node.is(Kind.FUNCTION, "!") || node.is(Kind.FUNCTION, "binom")) && !node.isConstant();
  }

  private static boolean isPiecewise(MathNode node) {
    boolean root =
        node.is(Kind.POWER)
            && !node.first().isConstant()
            && !(node.last().is(Kind.NUMBER) && MathToken.DIGIT.matchesAllOf(node.last().text()));
    return root
        || (node.is(Kind.FUNCTION)
            && !node.isConstant()
            && !ExpressionEvaluator.TRIGONOMETRIC.contains(node.text()));
  }

  private static boolean isAbsolute(MathNode node) {
    return node.is(Kind.FUNCTION, "abs");
  }

  private Map<String, Rational> point(Set<String> names, int index, boolean whole) {
    budget.spend(names.size());
    SplittableRandom random = new SplittableRandom(index);
    Map<String, Rational> point = new HashMap<>();
    for (String name : names) {
      // Two points are wholly negative, and two more give neighbours opposite signs.
      boolean negative =
          switch (index - FIRST_SIGNED) {
            case 0, 1 -> true;
            case 2, 3 -> (index + point.size()) % 2 == 0;
            case 4 -> random.nextBoolean();
            default -> false;
          };
      int most = MAGNITUDE_LIMITS[index] * DENOMINATOR;
      int numerator = random.nextInt(most / 4, most);
      point.put(
          name,
          whole
              ? Rational.of(2 + numerator % 40, 1)
              : Rational.of(negative ? -numerator : numerator, DENOMINATOR));
    }
    return point;
  }
}
