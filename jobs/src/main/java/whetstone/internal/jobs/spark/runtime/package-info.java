/**
 * Holds what all Spark jobs share. {@link Cluster} starts Spark when a step has work, locks the
 * output folder and commits the dataset. It gives the step a {@link SparkJob}, which reads the
 * input and counts progress.
 *
 * <p>Executors may share no disk with the driver. {@link ExecutorPrecondition}s check the files
 * that must be shared, and a {@link ModelHandle} lets a task load a model wherever it runs. Model
 * files and warnings travel through {@link DriverRpcPlugin}.
 */
package whetstone.internal.jobs.spark.runtime;
