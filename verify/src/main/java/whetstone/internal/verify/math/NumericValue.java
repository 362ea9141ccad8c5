package whetstone.internal.verify.math;

/** A number, known exactly or to a bounded error. */
sealed interface NumericValue permits Rational, ComplexBall {
  ComplexBall ball();

  NumericValue negate();

  /** The sign of a real number: 0 for one that cannot be told from zero. */
  int sign();
}
