/**
 * Drops exact and near copies without shuffling the corpus.
 *
 * <p>Each RDD here has one element for each slice of the dataset, and a row is known by its place.
 * A slice is boiled down to a {@link SliceHashes} of hashes, which {@link ShuffleBatch} sends to
 * where equal ones meet. What comes back is each row's {@link CandidatePairs}: the rows that it may
 * copy. Only those are fetched, as {@link CandidateRow}s, and compared where the claiming row lies.
 */
package whetstone.internal.jobs.spark.dedupe;
