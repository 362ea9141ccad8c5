/**
 * Writes {@code report.html}: one page about a run or a dataset, which opens offline.
 *
 * <p>Java gathers the figures as JSON, and the scripts among this package's resources draw them.
 * Users' text is only ever a value in that JSON, and reaches the page as text nodes.
 *
 * <p>No class here holds a corpus in memory. Counts read only the columns that they need, and a
 * seeded hash picks the example rows that are read whole. If the page is too large, it is rendered
 * again with a smaller {@link SizeBudget}.
 */
package whetstone.internal.report.html;
