/**
 * Writes problems for other trainers, without Spark. A {@link Course} is what a run or a dataset
 * has to train on, and {@link Validation} what is kept from it. {@link Export} turns both into the
 * rows of a {@link Trainer}, and puts a {@link RewardFile} and a {@link Card} beside them.
 */
package whetstone.internal.jobs.export;
