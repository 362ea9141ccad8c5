/**
 * The only module that sees Spark. {@code steps} holds one thin job for each step, {@code recipe}
 * chains them, and {@code cli} offers both as commands. This package has what they share: the Spark
 * context, the log and the progress display.
 */
package whetstone.internal.jobs.spark.runtime;
