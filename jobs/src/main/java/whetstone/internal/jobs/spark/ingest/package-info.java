/**
 * Turns users' files into a dataset. {@link IngestJob} gives each task a file or a split of one,
 * and every record becomes exactly one row, kept or dropped with a reason. {@link AnswerChecks}
 * drops the rows whose answers their verifier cannot use.
 */
package whetstone.internal.jobs.spark.ingest;
