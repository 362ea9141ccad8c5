/**
 * Decides which problems to train on. A {@link Selector} cuts a dataset before a stage, and a
 * {@link Sampler} draws each batch within it. Both are plain functions and small state; {@code
 * jobs} spreads a selector over Spark.
 */
package whetstone.internal.sampling.select;

import whetstone.internal.sampling.online.Sampler;
