/**
 * Scores responses. {@link Verifiers} finds the verifiers, and {@link Scoring} runs them with a
 * run's options. A {@link BuiltInVerifier} also tells ingest which rows are its own, and a {@link
 * BatchVerifier} scores many responses at once and sees their prompts.
 *
 * <p>The verifiers of final answers extract one ({@link AnswerExtraction}) and compare it with the
 * reference. They never guess: a response that marks no answer has none, however many numbers it
 * holds, because a false "correct" teaches a model to cheat.
 */
package whetstone.internal.verify;
