package whetstone.internal.verify.math;

/** A number, known exactly or to a bounded error. */
sealed interface Value permits Rational, Ball {
  Ball ball();

  Value negate();

  /** The sign of a real number: 0 for one that cannot be told from zero. */
  int sign();
}
