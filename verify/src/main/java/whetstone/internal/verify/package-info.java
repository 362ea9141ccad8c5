/**
 * The built-in verifiers.
 *
 * <p>Each reads the answer that a response commits to ({@link AnswerExtraction}) and compares it
 * with the reference. Neither guesses: a response that marks no answer has none, however many
 * numbers it holds, because a false "correct" teaches a model to cheat.
 */
package whetstone.internal.verify;
