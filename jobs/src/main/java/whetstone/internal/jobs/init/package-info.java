/**
 * Writes a starter recipe for a user's files. {@link SourceTemplate} reads the start of each file
 * as ingest would and writes down what it found, and {@link RecipeTemplate} assembles those blocks.
 * A setting that cannot be detected is left blank for the user.
 */
package whetstone.internal.jobs.init;
