/**
 * Compares recipes by their held-out accuracy and the tokens that it cost. {@link Comparison} runs
 * each recipe with each seed, and reads each run as a {@link RunResult}. {@link BaselineComparison}
 * pairs a recipe's results with the first recipe's by seed, and {@link ComparisonResults} writes
 * the outcome.
 */
package whetstone.internal.jobs.compare;
