package whetstone.internal.verify.math;

import java.math.BigDecimal;
import whetstone.internal.verify.math.MathNode.Kind;

/** Matches a reference such as 30.52 with the exact value that it was shortened from. */
final class RoundedDecimals {
  private static final BigDecimal SIXTEEN = BigDecimal.valueOf(16);

  private RoundedDecimals() {}

  /**
   * Returns whether a decimal has enough digits to tell which value it came from. Sixteenths, such
   * as 1.25, are taken as exact.
   */
  static boolean mayBeRounded(MathNode node) {
    if (!ExpressionEquivalence.isDecimal(node)) {
      return false;
    }
    BigDecimal digits = ExpressionEquivalence.digits(node).stripTrailingZeros();
    return digits.scale() >= 2
        && digits.precision() >= 3
        && digits.multiply(SIXTEEN).stripTrailingZeros().scale() > 0;
  }

  /**
   * Another decimal near the reference is a slip, but a fraction or a root so near is its source.
   */
  static boolean isExactForm(MathNode value) {
    return value.isConstant()
        && !ExpressionEquivalence.isDecimal(value)
        && !value.has(
            node ->
                (node.is(Kind.NUMBER) && node.text().contains("."))
                    || (node.is(Kind.POWER)
                        && node.first().is(Kind.NUMBER, "10")
                        && !node.last().is(Kind.QUOTIENT))
                    || (node.is(Kind.QUOTIENT) && node.last().text().matches("10++")));
  }

  /** Whether {@code decimal} is {@code exact} rounded, or cut off after its last digit. */
  static boolean isShortened(MathNode exact, MathNode decimal, ExpressionEquivalence scalars) {
    if (scalars.roundsTo(exact, decimal)) {
      return true;
    }
    BigDecimal digits = ExpressionEquivalence.digits(decimal);
    MathNode size = decimal.is(Kind.NEGATIVE) ? MathNode.of(Kind.NEGATIVE, exact) : exact;
    return scalars.compare(size, MathNode.number(digits)) > 0
        && scalars.compare(size, MathNode.number(digits.add(digits.ulp()))) < 0;
  }

  /** The decimal that a percentage stands for, with all its digits. */
  static MathNode ofPercent(MathNode number) {
    return MathNode.number(ExpressionEquivalence.digits(number).movePointLeft(2).toPlainString());
  }
}
