/**
 * Drops exact and near copies without shuffling the corpus.
 *
 * <p>Each RDD here has one element for each slice of the dataset, and a row is known by its {@link
 * RowId}. A slice is reduced to {@link SliceHashes}, and {@link ShuffleBatch} sends equal hashes to
 * the same partition. That yields {@link CandidatePairs}: for each row, the earlier rows that it
 * may copy. Only those are fetched, as {@link CandidateRow}s, and {@link ConfirmedDuplicates}
 * compares their text.
 */
package whetstone.internal.jobs.spark.dedupe;
