/**
 * The trainer: a supervised {@link SftTrainer}, then {@link GrpoTrainer} stage by stage. Both read
 * a dataset through Arrow, without Spark, and change a model in place. They share one loss, a
 * weighted log likelihood, and differ in where responses and weights come from.
 */
package whetstone.internal.training;
