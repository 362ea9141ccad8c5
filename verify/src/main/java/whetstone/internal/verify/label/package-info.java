/**
 * Verifies answers that are labels or multiple-choice options. {@link LabelVerifier} finds where a
 * response states its answer, and {@link LabelSet} decides which label that text names. A response
 * that offers several labels is never correct.
 */
package whetstone.internal.verify.label;
