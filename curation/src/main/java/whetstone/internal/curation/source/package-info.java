/**
 * Reads users' files. {@link Records} gives any format as JSON objects, {@link Layout} finds which
 * field holds what, {@link Quality} judges the problem, and {@link SourceFile} turns each record
 * into exactly one row.
 */
package whetstone.internal.curation.source;
