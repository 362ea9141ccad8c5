/**
 * Gradients and updates. A {@link TrainingEngine} cuts a {@link MiniBatch} into {@link
 * MicroBatch}es as its {@link MemoryPlan} allows, and {@link AdamW} updates a {@link
 * TrainableModel}.
 */
package whetstone.internal.model.train;
