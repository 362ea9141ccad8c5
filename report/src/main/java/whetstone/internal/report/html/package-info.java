/**
 * {@code report.html}: one page about a run or a dataset, which opens offline.
 *
 * <p>Java gathers the figures as JSON, and the scripts among this package's resources draw them.
 * Users' text is only ever a value in that JSON, and reaches the page as text nodes.
 *
 * <p>Nothing here holds a corpus. Shards are read for the few columns that are counted, and a
 * seeded hash picks the rows that are then read whole. Each part is gathered once, and can be
 * written into any {@link whetstone.internal.report.html.SizeBudget}, which is how the page is made
 * to fit.
 */
package whetstone.internal.report.html;
