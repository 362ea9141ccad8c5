package whetstone.internal.verify.math;

import java.math.BigDecimal;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;

/** The values of expressions at one point. */
final class Evaluator {
  static final Set<String> OF_ANGLES = Set.of("sin", "cos", "tan", "cot", "sec", "csc");

  private final Budget budget;
  private final Arithmetic arithmetic;
  private final Map<String, Rational> point;
  private final IdentityHashMap<Node, Value> constants;
  private boolean leftTheReals;

  /** The values in {@code constants} are the same at every point, and are worked out once. */
  Evaluator(Budget budget, Map<String, Rational> point, IdentityHashMap<Node, Value> constants) {
    this.constants = constants;
    this.budget = budget;
    this.arithmetic = new Arithmetic(budget);
    this.point = point;
  }

  /** Whether a root or a logarithm has been taken of a negative number. */
  boolean leftTheReals() {
    return leftTheReals;
  }

  Value of(Node node) {
    budget.spend(1);
    Value value = constants.get(node);
    if (value == null) {
      value = evaluate(node);
      if (node.isConstant()) {
        constants.put(node, value);
      }
    }
    return value;
  }

  private Value evaluate(Node node) {
    return switch (node.kind()) {
      case NUMBER -> number(node.text());
      case VARIABLE -> {
        Rational value = point.get(node.text());
        if (value == null) {
          throw new NoValue();
        }
        yield value;
      }
      case CONSTANT ->
          switch (node.text()) {
            case "pi" -> Ball.PI;
            case "e" -> Ball.E;
            case "i" -> Ball.I;
            default -> throw new NoValue();
          };
      case SUM, PRODUCT -> {
        Value result = of(node.first());
        for (Node part : node.parts().subList(1, node.parts().size())) {
          result =
              node.is(Node.Kind.SUM)
                  ? arithmetic.plus(result, of(part))
                  : arithmetic.times(result, of(part));
        }
        yield result;
      }
      case QUOTIENT -> arithmetic.over(of(node.first()), of(node.last()));
      case NEGATIVE -> of(node.first()).negate();
      case POWER -> power(of(node.first()), of(node.last()));
      case FUNCTION ->
          node.text().equals("binom")
              ? arithmetic.binomial(of(node.first()), of(node.last()))
              : function(node.text(), of(node.first()));
      case CALL -> unknownFunction(node.text(), of(node.first()));
      default -> throw new NoValue();
    };
  }

  private Rational number(String text) {
    budget.spend(text.length() / 8);
    BigDecimal decimal = new BigDecimal(text);
    budget.spend(Math.abs(decimal.scale()) / 8);
    return Rational.of(decimal);
  }

  private Value power(Value base, Value exponent) {
    Value result = arithmetic.power(base, exponent);
    leftTheReals |= Arithmetic.isNegative(base) && result instanceof Ball ball && !ball.isReal();
    return result;
  }

  private Value function(String name, Value x) {
    return switch (name) {
      case "!" -> arithmetic.factorial(x);
      case "abs" -> arithmetic.abs(x);
      case "floor" -> arithmetic.floor(x);
      case "ceil" -> arithmetic.floor(x.negate()).negate();
      case "exp" -> arithmetic.exp(x);
      case "ln" -> {
        leftTheReals |= Arithmetic.isNegative(x);
        yield arithmetic.log(x);
      }
      case "sinh", "cosh", "tanh" -> hyperbolic(name.substring(0, 3), x, Ball.ONE);
      case "arctan" -> {
        Value turned = arithmetic.times(Ball.I, x);
        Value ratio =
            arithmetic.over(arithmetic.minus(Ball.ONE, turned), arithmetic.plus(Ball.ONE, turned));
        yield arithmetic.log(ratio).times(Ball.I).times(Ball.HALF);
      }
      case "arcsin" -> {
        Value cosine =
            power(arithmetic.minus(Rational.ONE, arithmetic.times(x, x)), Rational.of(1, 2));
        yield arithmetic.log(arithmetic.minus(cosine, arithmetic.times(Ball.I, x))).times(Ball.I);
      }
      case "arccos" -> arithmetic.minus(Ball.PI.times(Ball.HALF), function("arcsin", x));
      default -> hyperbolic(name, arithmetic.times(Ball.I, x), Ball.I.negate());
    };
  }

  /** With sin x = -i sinh ix and cos x = cosh ix, one exponential gives the whole family. */
  private Value hyperbolic(String name, Value x, Ball turn) {
    Ball rising = arithmetic.exp(x).times(Ball.HALF);
    Ball falling = rising.inverse().times(Ball.HALF).times(Ball.HALF);
    Value sine = arithmetic.times(arithmetic.minus(rising, falling), turn);
    Value cosine = arithmetic.plus(rising, falling);
    return switch (name) {
      case "sin" -> sine;
      case "cos" -> cosine;
      case "tan" -> arithmetic.over(sine, cosine);
      case "cot" -> arithmetic.over(cosine, sine);
      case "sec" -> arithmetic.over(Ball.ONE, cosine);
      case "csc" -> arithmetic.over(Ball.ONE, sine);
      default -> throw new NoValue();
    };
  }

  /** Any function with no symmetry will do for f, so long as f(2) + f(3) is not f(5). */
  private Value unknownFunction(String name, Value x) {
    Value shifted = arithmetic.plus(x, Rational.of(name.hashCode(), 7919));
    return arithmetic.plus(arithmetic.times(x, shifted), arithmetic.over(Rational.ONE, shifted));
  }
}
