/**
 * Checks that a response follows instructions about its form, as in IFEval (arXiv 2311.07911).
 *
 * <p>{@link Reference} turns a row's own layout into checks, by the tables {@link IfEvalKinds} and
 * {@link TuluKinds}. The checks read the response through {@link Prose} and {@link Markup}, whose
 * patterns never backtrack, so the work grows with the response's length and no faster.
 */
package whetstone.internal.verify.constraints;
