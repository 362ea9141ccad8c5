/**
 * Writes problems for verl and TRL, without Spark. An {@link ExportSource} holds the training
 * problems of a run or a dataset, and a {@link ValidationSet} those kept out of training. {@link
 * Exporter} writes both in a {@link TrainerFormat}, with a {@link RewardFile} and a {@link
 * DatasetCard} beside them.
 */
package whetstone.internal.jobs.export;
