/**
 * Writes problems for other trainers, without Spark. A {@link ExportSource} is what a run or a
 * dataset has to train on, and {@link ValidationSet} what is kept from it. {@link Exporter} turns
 * both into the rows of a {@link TrainerFormat}, and puts a {@link RewardFile} and a {@link
 * DatasetCard} beside them.
 */
package whetstone.internal.jobs.export;
