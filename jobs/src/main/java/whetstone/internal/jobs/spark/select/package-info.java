/**
 * Chooses subsets of a dataset on Spark: {@link SelectJob} by a selector's score, {@link SampleJob}
 * at random, and {@link SplitJob} for a held-out set.
 *
 * <p>Each gives every row a {@link Rank}, finds the ranks at which to cut, and reads the dataset
 * again to keep or drop each row. Only ranks are sorted, so the problems are never shuffled.
 */
package whetstone.internal.jobs.spark.select;
