package whetstone.internal.verify.math;

import com.google.common.math.BigIntegerMath;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A complex number with a bound on its error, which each operation carries forward.
 *
 * <p>A fixed tolerance would make all tiny numbers equal, and a relative one would part sin π from
 * 0. With the bound, two numbers are the same if they differ by no more than rounding explains.
 * Sizes and errors are held as base-10 logarithms.
 */
final class ComplexBall implements NumericValue {
  static final MathContext DIGITS = new MathContext(64);

  /** A number that is known to fewer digits equals nothing, or 10^99 sin π would equal anything. */
  private static final int TRUSTED_DIGITS = 25;

  private static final int LARGEST_SIZE = 1_000_000;
  private static final double NONE = Double.NEGATIVE_INFINITY;

  private static final int FIXED_BITS = 240;
  private static final BigDecimal FIXED_ONE = new BigDecimal(BigInteger.ONE.shiftLeft(FIXED_BITS));
  private static final BigDecimal FIXED_STEP = BigDecimal.ONE.divide(FIXED_ONE, DIGITS);

  /** Enough terms for 68 digits of the exponential of a number under a tenth. */
  private static final List<BigInteger> INVERSE_FACTORIALS =
      IntStream.range(0, 32)
          .mapToObj(term -> FIXED_ONE.toBigInteger().divide(BigIntegerMath.factorial(term)))
          .toList();

  static final ComplexBall ONE = of(BigDecimal.ONE);
  static final ComplexBall HALF = of(new BigDecimal("0.5"));
  static final ComplexBall I = new ComplexBall(BigDecimal.ZERO, BigDecimal.ONE, NONE);
  static final ComplexBall PI =
      of(new BigDecimal("3.141592653589793238462643383279502884197169399375105820974944592"));
  static final ComplexBall E =
      of(new BigDecimal("2.718281828459045235360287471352662497757247093699959574966967628"));

  private final BigDecimal real;
  private final BigDecimal imaginary;
  private final double size;
  private final double error;

  private ComplexBall(BigDecimal real, BigDecimal imaginary, double inherited) {
    double realSize = size(real);
    double imaginarySize = size(imaginary);
    double whole = sum(2 * realSize, 2 * imaginarySize) / 2;
    NoValueException.unless(whole == NONE || Math.abs(whole) < LARGEST_SIZE);
    double bound = sum(inherited, whole + 2 - DIGITS.getPrecision());
    // A part that is only noise becomes zero, so that noise never picks the side of a branch cut.
    this.real = realSize > bound ? real : BigDecimal.ZERO;
    this.imaginary = imaginarySize > bound ? imaginary : BigDecimal.ZERO;
    this.size = Math.max(realSize, imaginarySize) > bound ? whole : NONE;
    this.error =
        sum(
            bound,
            sum(realSize > bound ? NONE : realSize, imaginarySize > bound ? NONE : imaginarySize));
  }

  static ComplexBall of(BigDecimal real) {
    return new ComplexBall(real, BigDecimal.ZERO, NONE);
  }

  /** Divides to a scale, since dividing to a precision slowly strips an exact result's zeros. */
  static BigDecimal quotient(BigDecimal numerator, BigDecimal denominator) {
    if (numerator.signum() == 0 || denominator.compareTo(BigDecimal.ONE) == 0) {
      return numerator.round(DIGITS);
    }
    int wholeDigits =
        numerator.precision() - numerator.scale() - denominator.precision() + denominator.scale();
    return numerator.divide(
        denominator, DIGITS.getPrecision() - wholeDigits, RoundingMode.HALF_EVEN);
  }

  ComplexBall plus(ComplexBall other) {
    return new ComplexBall(
        real.add(other.real, DIGITS),
        imaginary.add(other.imaginary, DIGITS),
        sum(error, other.error));
  }

  ComplexBall times(ComplexBall other) {
    return new ComplexBall(
        real.multiply(other.real).subtract(imaginary.multiply(other.imaginary), DIGITS),
        real.multiply(other.imaginary).add(imaginary.multiply(other.real), DIGITS),
        sum(sum(error + other.size, other.error + size), error + other.error));
  }

  ComplexBall inverse() {
    NoValueException.unless(size != NONE && isPrecise());
    BigDecimal norm = real.multiply(real).add(imaginary.multiply(imaginary), DIGITS);
    return new ComplexBall(
        quotient(real, norm), quotient(imaginary.negate(), norm), error - 2 * size + 0.1);
  }

  private ComplexBall over(long divisor) {
    BigDecimal by = BigDecimal.valueOf(divisor);
    return new ComplexBall(
        quotient(real, by), quotient(imaginary, by), error - Math.log10((double) divisor));
  }

  /** Halves the argument, sums the series in fixed point, and squares back. */
  ComplexBall exp() {
    NoValueException.unless(size < 6 && error < -TRUSTED_DIGITS);
    int halvings = halvings();
    BigInteger x = fixed(real).shiftRight(halvings);
    BigInteger y = fixed(imaginary).shiftRight(halvings);
    BigInteger sumX = BigInteger.ZERO;
    BigInteger sumY = BigInteger.ZERO;
    for (int term = INVERSE_FACTORIALS.size() - 1; term >= 0; term--) {
      BigInteger nextX = sumX.multiply(x).subtract(sumY.multiply(y)).shiftRight(FIXED_BITS);
      sumY = sumX.multiply(y).add(sumY.multiply(x)).shiftRight(FIXED_BITS);
      sumX = nextX.add(INVERSE_FACTORIALS.get(term));
    }
    ComplexBall result =
        new ComplexBall(
            new BigDecimal(sumX).multiply(FIXED_STEP, DIGITS),
            new BigDecimal(sumY).multiply(FIXED_STEP, DIGITS),
            error - halvings * Math.log10(2) + 0.1);
    for (int step = 0; step < halvings; step++) {
      result = result.times(result);
    }
    return result;
  }

  /** How many halvings bring it under a tenth. */
  int halvings() {
    return size < -1 ? 0 : (int) Math.ceil((size + 1) / Math.log10(2));
  }

  private static BigInteger fixed(BigDecimal number) {
    return size(number) < -FIXED_BITS ? BigInteger.ZERO : number.multiply(FIXED_ONE).toBigInteger();
  }

  /** The principal value: a guess in doubles, and the series of log(1 + w) for what it missed. */
  ComplexBall log() {
    NoValueException.unless(size != NONE && isPrecise());
    int shift = (int) -size;
    double angle =
        Math.atan2(
            imaginary.scaleByPowerOfTen(shift).doubleValue(),
            real.scaleByPowerOfTen(shift).doubleValue());
    ComplexBall guess =
        new ComplexBall(BigDecimal.valueOf(size * Math.log(10)), BigDecimal.valueOf(angle), NONE);
    ComplexBall missed = ONE.plus(times(guess.negate().exp()).negate());
    ComplexBall power = ONE;
    for (int term = 1; term <= 6 && power.size > -70; term++) {
      power = power.times(missed);
      guess = guess.plus(power.over(term).negate());
    }
    return guess;
  }

  ComplexBall sqrt() {
    if (!isReal()) {
      return log().over(2).exp();
    }
    if (size == NONE) {
      return new ComplexBall(real, real, error / 2);
    }
    // Newton's steps from a double, since BigDecimal.sqrt takes many times as long.
    int half = (int) (size / 2);
    BigDecimal root = BigDecimal.valueOf(Math.pow(10, size / 2 - half)).scaleByPowerOfTen(half);
    for (int step = 0; step < 3; step++) {
      root = root.add(quotient(real.abs(), root)).multiply(HALF.real, DIGITS);
    }
    ComplexBall result = new ComplexBall(root, BigDecimal.ZERO, error - size / 2);
    return real.signum() < 0 ? result.times(I) : result;
  }

  ComplexBall conjugate() {
    return new ComplexBall(real, imaginary.negate(), error);
  }

  Rational floor() {
    NoValueException.unless(isReal() && error < -TRUSTED_DIGITS);
    if (size < -1) {
      return Rational.of(Math.min(sign(), 0), 1);
    }
    BigDecimal nearest = real.setScale(0, RoundingMode.HALF_UP);
    return Rational.of(
        plus(of(nearest.negate())).sign() < 0 ? nearest.subtract(BigDecimal.ONE) : nearest);
  }

  boolean isZero() {
    return size == NONE;
  }

  boolean isReal() {
    return imaginary.signum() == 0;
  }

  boolean isSame(ComplexBall other) {
    return isPrecise()
        && other.isPrecise()
        && (size == NONE) == (other.size == NONE)
        && plus(other.negate()).size == NONE;
  }

  /** Whether adding {@code term} would leave no trace, as 10^-99 leaves none on π. */
  boolean absorbs(ComplexBall term) {
    return term.size != NONE && term.size < error + 5;
  }

  private boolean isPrecise() {
    return error < (size == NONE ? 0 : size) - TRUSTED_DIGITS;
  }

  @Override
  public ComplexBall ball() {
    return this;
  }

  @Override
  public ComplexBall negate() {
    return new ComplexBall(real.negate(), imaginary.negate(), error);
  }

  @Override
  public int sign() {
    NoValueException.unless(isReal());
    return real.signum();
  }

  private static double size(BigDecimal number) {
    return number.signum() == 0
        ? NONE
        : Math.log10(Math.abs(number.unscaledValue().doubleValue())) - number.scale();
  }

  /** The logarithm of the sum of two numbers, from theirs. */
  private static double sum(double first, double second) {
    double larger = Math.max(first, second);
    double gap = Math.min(first, second) - larger;
    return gap > -17 ? larger + Math.log10(1 + Math.pow(10, gap)) : larger;
  }
}
