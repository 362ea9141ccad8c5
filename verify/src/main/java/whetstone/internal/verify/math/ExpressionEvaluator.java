package whetstone.internal.verify.math;

import java.math.BigDecimal;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;

/** Evaluates expressions for one assignment of values to their variables. */
final class ExpressionEvaluator {
  static final Set<String> TRIGONOMETRIC = Set.of("sin", "cos", "tan", "cot", "sec", "csc");

  private final WorkBudget budget;
  private final Arithmetic arithmetic;
  private final Map<String, Rational> point;
  private final IdentityHashMap<MathNode, NumericValue> constants;
  private boolean becameComplex;

  /** The values in {@code constants} are the same at every point, and are worked out once. */
  ExpressionEvaluator(
      WorkBudget budget,
      Map<String, Rational> point,
      IdentityHashMap<MathNode, NumericValue> constants) {
    this.constants = constants;
    this.budget = budget;
    this.arithmetic = new Arithmetic(budget);
    this.point = point;
  }

  /** Whether a root or a logarithm has been taken of a negative number. */
  boolean becameComplex() {
    return becameComplex;
  }

  NumericValue of(MathNode node) {
    budget.spend(1);
    NumericValue value = constants.get(node);
    if (value == null) {
      value = evaluate(node);
      if (node.isConstant()) {
        constants.put(node, value);
      }
    }
    return value;
  }

  private NumericValue evaluate(MathNode node) {
    return switch (node.kind()) {
      case NUMBER -> number(node.text());
      case VARIABLE -> {
        Rational value = point.get(node.text());
        if (value == null) {
          throw new NoValueException();
        }
        yield value;
      }
      case CONSTANT ->
          switch (node.text()) {
            case "pi" -> ComplexBall.PI;
            case "e" -> ComplexBall.E;
            case "i" -> ComplexBall.I;
            default -> throw new NoValueException();
          };
      case SUM, PRODUCT -> {
        NumericValue result = of(node.first());
        for (MathNode part : node.parts().subList(1, node.parts().size())) {
          result =
              node.is(MathNode.Kind.SUM)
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
      default -> throw new NoValueException();
    };
  }

  private Rational number(String text) {
    budget.spend(text.length() / 8);
    BigDecimal decimal = new BigDecimal(text);
    budget.spend(Math.abs(decimal.scale()) / 8);
    return Rational.of(decimal);
  }

  private NumericValue power(NumericValue base, NumericValue exponent) {
    NumericValue result = arithmetic.power(base, exponent);
    becameComplex |=
        Arithmetic.isNegative(base) && result instanceof ComplexBall ball && !ball.isReal();
    return result;
  }

  private NumericValue function(String name, NumericValue x) {
    return switch (name) {
      case "!" -> arithmetic.factorial(x);
      case "abs" -> arithmetic.abs(x);
      case "floor" -> arithmetic.floor(x);
      case "ceil" -> arithmetic.floor(x.negate()).negate();
      case "exp" -> arithmetic.exp(x);
      case "ln" -> {
        becameComplex |= Arithmetic.isNegative(x);
        yield arithmetic.log(x);
      }
      case "sinh", "cosh", "tanh" -> hyperbolic(name.substring(0, 3), x, ComplexBall.ONE);
      case "arctan" -> {
        NumericValue turned = arithmetic.times(ComplexBall.I, x);
        NumericValue ratio =
            arithmetic.over(
                arithmetic.minus(ComplexBall.ONE, turned),
                arithmetic.plus(ComplexBall.ONE, turned));
        yield arithmetic.log(ratio).times(ComplexBall.I).times(ComplexBall.HALF);
      }
      case "arcsin" -> {
        NumericValue cosine =
            power(arithmetic.minus(Rational.ONE, arithmetic.times(x, x)), Rational.of(1, 2));
        yield arithmetic
            .log(arithmetic.minus(cosine, arithmetic.times(ComplexBall.I, x)))
            .times(ComplexBall.I);
      }
      case "arccos" ->
          arithmetic.minus(ComplexBall.PI.times(ComplexBall.HALF), function("arcsin", x));
      default -> hyperbolic(name, arithmetic.times(ComplexBall.I, x), ComplexBall.I.negate());
    };
  }

  /** With sin x = -i sinh ix and cos x = cosh ix, one exponential gives the whole family. */
  private NumericValue hyperbolic(String name, NumericValue x, ComplexBall turn) {
    ComplexBall rising = arithmetic.exp(x).times(ComplexBall.HALF);
    ComplexBall falling = rising.inverse().times(ComplexBall.HALF).times(ComplexBall.HALF);
    NumericValue sine = arithmetic.times(arithmetic.minus(rising, falling), turn);
    NumericValue cosine = arithmetic.plus(rising, falling);
    return switch (name) {
      case "sin" -> sine;
      case "cos" -> cosine;
      case "tan" -> arithmetic.over(sine, cosine);
      case "cot" -> arithmetic.over(cosine, sine);
      case "sec" -> arithmetic.over(ComplexBall.ONE, cosine);
      case "csc" -> arithmetic.over(ComplexBall.ONE, sine);
      default -> throw new NoValueException();
    };
  }

  /** Evaluates an unknown function f as an arbitrary non-linear one, so f(2) + f(3) is not f(5). */
  private NumericValue unknownFunction(String name, NumericValue x) {
    NumericValue shifted = arithmetic.plus(x, Rational.of(name.hashCode(), 7919));
    return arithmetic.plus(arithmetic.times(x, shifted), arithmetic.over(Rational.ONE, shifted));
  }
}
