/**
 * The commands. Each turns its flags into the settings that a recipe would give, and runs a step.
 */
package whetstone.internal.jobs.cli;
