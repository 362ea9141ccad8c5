package whetstone.internal.verify.math;

import java.math.BigDecimal;
import java.math.BigInteger;

/** An exact fraction with a positive denominator. It is in lowest terms only after reduced(). */
record Rational(BigInteger numerator, BigInteger denominator) implements NumericValue {
  static final Rational ZERO = of(0, 1);
  static final Rational ONE = of(1, 1);

  static Rational of(long numerator, long denominator) {
    return new Rational(BigInteger.valueOf(numerator), BigInteger.valueOf(denominator));
  }

  static Rational of(BigInteger whole) {
    return new Rational(whole, BigInteger.ONE);
  }

  static Rational of(BigDecimal decimal) {
    BigInteger shift = BigInteger.TEN.pow(Math.abs(decimal.scale()));
    return decimal.scale() > 0
        ? new Rational(decimal.unscaledValue(), shift)
        : of(decimal.unscaledValue().multiply(shift));
  }

  Rational plus(Rational other) {
    return denominator.equals(other.denominator)
        ? new Rational(numerator.add(other.numerator), denominator)
        : new Rational(
            numerator.multiply(other.denominator).add(other.numerator.multiply(denominator)),
            denominator.multiply(other.denominator));
  }

  Rational times(Rational other) {
    return new Rational(
        numerator.multiply(other.numerator), denominator.multiply(other.denominator));
  }

  Rational inverse() {
    NoValueException.unless(sign() != 0);
    return new Rational(sign() < 0 ? denominator.negate() : denominator, numerator.abs());
  }

  Rational floor() {
    return of(numerator.subtract(numerator.mod(denominator)).divide(denominator));
  }

  Rational reduced() {
    BigInteger common = numerator.gcd(denominator);
    return new Rational(numerator.divide(common), denominator.divide(common));
  }

  int bits() {
    return Math.max(numerator.bitLength(), denominator.bitLength());
  }

  @Override
  public Rational negate() {
    return new Rational(numerator.negate(), denominator);
  }

  @Override
  public int sign() {
    return numerator.signum();
  }

  @Override
  public ComplexBall ball() {
    return ComplexBall.of(
        ComplexBall.quotient(new BigDecimal(numerator), new BigDecimal(denominator)));
  }
}
