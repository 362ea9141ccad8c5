/**
 * Reads users' files. {@link RecordReader} gives any format as JSON objects, {@link FieldLayout}
 * finds which field holds what, {@link QualityFilter} judges the problem, and {@link SourceFile}
 * turns each record into exactly one row.
 */
package whetstone.internal.curation.source;
