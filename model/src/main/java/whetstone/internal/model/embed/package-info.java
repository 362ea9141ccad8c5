/**
 * Turns texts into unit vectors with a sentence {@link Encoder}. Decontamination compares them to
 * find reworded copies of benchmark problems.
 */
package whetstone.internal.model.embed;
