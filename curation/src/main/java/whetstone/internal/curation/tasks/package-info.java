/**
 * Generated problems in graded difficulty, short enough for a model of a million parameters to
 * learn on a laptop.
 */
package whetstone.internal.curation.tasks;
