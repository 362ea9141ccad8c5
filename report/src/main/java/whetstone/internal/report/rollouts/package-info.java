/**
 * Finds and reads a problem's rollouts, without Spark.
 *
 * <p>The store keeps a rollout under the hash of its prompt, and a verdict under the problem and
 * the verifier. {@link ScoringSpec} computes those keys, both for the estimate that writes the
 * store and for {@link StoredRolloutReader} and {@link RolloutPreview}, which read it. {@link
 * ImportedRollouts} reads rollouts that were generated elsewhere.
 */
package whetstone.internal.report.rollouts;
