package whetstone.internal.verify.math;

import com.google.common.math.BigIntegerMath;
import java.math.BigInteger;

/** Computes exactly where it can, and charges each operation to the work budget beforehand. */
final class Arithmetic {
  /** About 19,700 digits, which holds 5,000!. */
  private static final int MAX_BITS = 1 << 16;

  private static final int INEXACT_STEPS = 5;
  private static final int SERIES_STEPS = 100;

  private final WorkBudget budget;

  Arithmetic(WorkBudget budget) {
    this.budget = budget;
  }

  NumericValue plus(NumericValue left, NumericValue right) {
    if (left instanceof Rational first && right instanceof Rational second) {
      chargeCrossMultiply(first, second);
      return limited(first.plus(second));
    }
    ComplexBall first = ball(left);
    ComplexBall second = ball(right);
    NoValueException.unless(!first.absorbs(second) && !second.absorbs(first));
    return first.plus(second);
  }

  NumericValue minus(NumericValue left, NumericValue right) {
    return plus(left, right.negate());
  }

  NumericValue times(NumericValue left, NumericValue right) {
    if (left instanceof Rational first && right instanceof Rational second) {
      budget.spend(
          steps(first.numerator(), second.numerator())
              + steps(first.denominator(), second.denominator())
              - 1);
      return limited(first.times(second));
    }
    return ball(left).times(ball(right));
  }

  NumericValue over(NumericValue left, NumericValue right) {
    return times(left, right instanceof Rational exact ? exact.inverse() : ball(right).inverse());
  }

  boolean same(NumericValue left, NumericValue right) {
    if (left instanceof Rational first && right instanceof Rational second) {
      chargeCrossMultiply(first, second);
      return first.plus(second.negate()).sign() == 0;
    }
    return ball(left).isSame(ball(right));
  }

  /** An odd root of a negative number is real; any other power is the principal one. */
  NumericValue power(NumericValue base, NumericValue exponent) {
    if (same(base, Rational.ZERO)) {
      NoValueException.unless(
          exponent.sign() > 0 && (base instanceof Rational || isHalfOrMore(exponent)));
      return Rational.ZERO;
    }
    if (exponent instanceof Rational given && given.bits() < 256) {
      budget.spend(given.bits() / 8);
      Rational exact = given.reduced();
      if (exact.denominator().equals(BigInteger.ONE)) {
        return wholePower(base, exact.numerator());
      }
      if (exact.denominator().equals(BigInteger.TWO)) {
        ComplexBall square = ball(base);
        budget.spend(square.isReal() ? 3 * INEXACT_STEPS : 2 * SERIES_STEPS);
        return wholePower(square.sqrt(), exact.numerator());
      }
      if (exact.denominator().testBit(0) && isNegative(base)) {
        ComplexBall positive = exp(times(exponent, log(base.negate())));
        return exact.numerator().testBit(0) ? positive.negate() : positive;
      }
    }
    return exp(times(exponent, log(base)));
  }

  /** A smaller power would blow up what little may lie between a ball and zero. */
  private boolean isHalfOrMore(NumericValue exponent) {
    return minus(exponent, Rational.of(1, 2)).sign() >= 0;
  }

  private NumericValue wholePower(NumericValue base, BigInteger exponent) {
    NumericValue factor = exponent.signum() < 0 ? over(Rational.ONE, base) : base;
    BigInteger count = exponent.abs();
    NumericValue result = Rational.ONE;
    for (int bit = count.bitLength() - 1; bit >= 0; bit--) {
      result = times(result, result);
      result = count.testBit(bit) ? times(result, factor) : result;
    }
    return result;
  }

  ComplexBall exp(NumericValue value) {
    ComplexBall exponent = ball(value);
    NoValueException.unless(!ComplexBall.ONE.absorbs(exponent) && exponent.halvings() < 24);
    budget.spend(SERIES_STEPS + exponent.halvings() * INEXACT_STEPS);
    return exponent.exp();
  }

  ComplexBall log(NumericValue value) {
    budget.spend(2 * SERIES_STEPS);
    ComplexBall log = ball(value).log();
    NoValueException.unless(!log.isZero() || same(value, Rational.ONE));
    return log;
  }

  NumericValue abs(NumericValue value) {
    if (value instanceof ComplexBall complex && !complex.isReal()) {
      return power(times(complex, complex.conjugate()), Rational.of(1, 2));
    }
    return value.sign() < 0 ? value.negate() : value;
  }

  Rational floor(NumericValue value) {
    if (value instanceof Rational exact) {
      budget.spend(4 * steps(exact.numerator(), exact.denominator()));
      return exact.floor();
    }
    return ball(value).floor();
  }

  Rational factorial(NumericValue value) {
    int count = natural(value);
    NoValueException.unless(count <= 5_000);
    budget.spend(count / 8 + count * count / 10_000);
    return Rational.of(BigIntegerMath.factorial(count));
  }

  NumericValue binomial(NumericValue from, NumericValue chosen) {
    int all = natural(from);
    int some = natural(chosen);
    if (some > all) {
      return Rational.ZERO;
    }
    long factors = Math.min(some, all - some);
    budget.spend(factors + factors * factors / 200);
    return Rational.of(BigIntegerMath.binomial(all, some));
  }

  private int natural(NumericValue value) {
    Rational whole = floor(value);
    NoValueException.unless(same(whole, value) && whole.sign() >= 0 && whole.bits() < 31);
    return whole.numerator().intValue();
  }

  static boolean isNegative(NumericValue value) {
    return !(value instanceof ComplexBall ball && !ball.isReal()) && value.sign() < 0;
  }

  private ComplexBall ball(NumericValue value) {
    budget.spend(
        INEXACT_STEPS
            + (value instanceof Rational exact
                ? exact.bits() / 16 + steps(exact.numerator(), exact.numerator()) - 1
                : 0));
    return value.ball();
  }

  private void chargeCrossMultiply(Rational first, Rational second) {
    budget.spend(
        steps(first.numerator(), second.denominator())
            + steps(first.denominator(), second.numerator())
            + steps(first.denominator(), second.denominator())
            - 2);
  }

  private static Rational limited(Rational value) {
    NoValueException.unless(value.bits() <= MAX_BITS);
    return value;
  }

  /** The cost of a product. From 80 words on, BigInteger splits both factors as for the longer. */
  private static long steps(BigInteger first, BigInteger second) {
    long shorter = Math.min(first.bitLength(), second.bitLength()) / 32 + 1L;
    long longer = Math.max(first.bitLength(), second.bitLength()) / 32 + 1L;
    return 1
        + (shorter < 80
            ? (shorter + 4) * longer / 200
            : (long) Math.pow((double) longer, 1.5) / 20);
  }
}
