/**
 * Generates and scores rollouts on Spark. {@link EstimateJob} measures each problem's pass rate,
 * and {@link EvalJob} measures a model's accuracy.
 *
 * <p>Each task runs a {@link RolloutWorker}, which keeps the engine's batch full. An estimate saves
 * its rollouts through a {@link RolloutWriter}, and {@link StoredRolloutJoin} finds them again, so
 * a repeated or interrupted estimate generates only what is missing.
 */
package whetstone.internal.jobs.spark.estimate;
