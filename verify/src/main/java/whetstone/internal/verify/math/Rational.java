package whetstone.internal.verify.math;

import java.math.BigDecimal;
import java.math.BigInteger;

/** An exact fraction with a positive denominator. It is in lowest terms only after reduced(). */
record Rational(BigInteger top, BigInteger bottom) implements NumericValue {
  static final Rational ZERO = of(0, 1);
  static final Rational ONE = of(1, 1);

  static Rational of(long top, long bottom) {
    return new Rational(BigInteger.valueOf(top), BigInteger.valueOf(bottom));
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
    return bottom.equals(other.bottom)
        ? new Rational(top.add(other.top), bottom)
        : new Rational(
            top.multiply(other.bottom).add(other.top.multiply(bottom)),
            bottom.multiply(other.bottom));
  }

  Rational times(Rational other) {
    return new Rational(top.multiply(other.top), bottom.multiply(other.bottom));
  }

  Rational inverse() {
    NoValueException.unless(sign() != 0);
    return new Rational(sign() < 0 ? bottom.negate() : bottom, top.abs());
  }

  Rational floor() {
    return of(top.subtract(top.mod(bottom)).divide(bottom));
  }

  Rational reduced() {
    BigInteger common = top.gcd(bottom);
    return new Rational(top.divide(common), bottom.divide(common));
  }

  int bits() {
    return Math.max(top.bitLength(), bottom.bitLength());
  }

  @Override
  public Rational negate() {
    return new Rational(top.negate(), bottom);
  }

  @Override
  public int sign() {
    return top.signum();
  }

  @Override
  public ComplexBall ball() {
    return ComplexBall.of(ComplexBall.quotient(new BigDecimal(top), new BigDecimal(bottom)));
  }
}
