/**
 * Compares recipes by what their accuracy costs. {@link Comparison} runs each recipe with each
 * seed, and reads each run as a {@link RunResult}. {@link BaselineComparison} sets a recipe's
 * trials against the first recipe's, seed by seed, and {@link ComparisonResults} writes the
 * outcome.
 */
package whetstone.internal.jobs.compare;
