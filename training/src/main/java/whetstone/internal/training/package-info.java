/**
 * Trains a model in place, without Spark: first {@link SftTrainer} on reference solutions, then
 * {@link GrpoTrainer} stage by stage.
 *
 * <p>In a GRPO step, the {@link RolloutCollector} draws problems with a sampler, asks a policy for
 * rollouts and scores them. The {@link PolicyUpdater} turns the rewards into an update, and the
 * policy is given the new weights. {@link MetricsLogger} records the step, and {@link
 * CheckpointStore} saves enough to resume with the same result.
 */
package whetstone.internal.training;
