/**
 * One problem's way through a run, read without Spark.
 *
 * <p>A {@link StepSequence} is the run's steps and stages in order. A {@link ProblemSearch} reads
 * the few columns that a {@link ProblemQuery} needs from the steps where problems enter. Rows lie
 * in the order of their origins, so a {@link RowLookup} then finds each match in every later step
 * by bisecting its shards. A {@link RowHistory} is what was found, and {@link ExplanationText} puts
 * it into words.
 */
package whetstone.internal.report.explain;
