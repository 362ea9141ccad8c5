/**
 * Traces one problem through a run, without Spark.
 *
 * <p>A {@link StepSequence} lists the run's steps and stages. A {@link ProblemSearch} scans the
 * steps where problems enter, and reads only the columns that its {@link ProblemQuery} needs. Rows
 * are stored in input order, so {@link RowLookup} finds each match in the later steps by a binary
 * search over their shards. The result is a {@link RowHistory}, which {@link ExplanationText} puts
 * into words.
 */
package whetstone.internal.report.explain;
