/**
 * Decides whether two written answers mean the same.
 *
 * <p>An answer is cut into tokens ({@link MathLexer}) and parsed into a tree ({@link
 * AnswerParser}). {@link AnswerEquivalence} walks two trees down to their scalars, which are
 * compared by value and never by algebra: as exact rationals while that is possible, and otherwise
 * to 64 digits with a bound on the error ({@link ComplexBall}). Variables take seeded values.
 *
 * <p>Nothing here watches a clock. Length and nesting are limited, and each step of arithmetic is
 * paid for from a {@link WorkBudget}, so a verdict is the same on any machine under any load.
 */
package whetstone.internal.verify.math;
