/**
 * Drops problems that hold a benchmark item. The index goes to every executor, and the corpus
 * streams past it with no shuffle.
 */
package whetstone.internal.jobs.spark.decontam;
