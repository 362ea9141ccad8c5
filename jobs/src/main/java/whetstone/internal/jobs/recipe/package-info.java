/**
 * Recipes. {@link Recipe} reads and checks one whole before any work starts; {@link Run} then takes
 * it through curation, training and evaluation, skipping each step that is already finished.
 */
package whetstone.internal.jobs.recipe;
