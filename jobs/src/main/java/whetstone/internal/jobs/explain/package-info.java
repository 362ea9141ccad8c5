/**
 * One problem's way through a run, read without Spark.
 *
 * <p>A {@link Route} is the run's steps and stages in order. A {@link Search} reads the few columns
 * that a {@link Query} needs from the steps where problems enter. Rows lie in the order of their
 * origins, so a {@link Lookup} then finds each match in every later step by bisecting its shards. A
 * {@link Story} is what was found, and {@link Reasons} puts it into words.
 */
package whetstone.internal.jobs.explain;
