/**
 * Chooses a stage's problems before it trains. A {@link Selector} scores each row, from its pass
 * rate or reward history, and says where to cut the ranking. It is a plain function, which {@code
 * jobs} runs on Spark.
 */
package whetstone.internal.sampling.select;
