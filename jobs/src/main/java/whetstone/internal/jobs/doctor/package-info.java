/**
 * Implements the checks of {@code whetstone doctor}. Each check does the real thing at a small
 * scale: it runs a model, runs a program in the sandbox, or writes under a lock. A failed check
 * does not stop the others.
 */
package whetstone.internal.jobs.doctor;
