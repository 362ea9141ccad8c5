/**
 * The problem record, and what every other module shares to work with it.
 *
 * <p>Whatever its source, a row becomes a {@link Problem}. A step never removes one silently: it
 * turns each problem into a {@link Row} that is kept, or that carries a {@link Drop} with a reason
 * and evidence. {@code source} reads users' files, and {@code dataset} stores rows.
 */
package whetstone.internal.core;
