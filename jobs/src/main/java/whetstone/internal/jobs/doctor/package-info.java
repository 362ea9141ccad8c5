/**
 * What {@code whetstone doctor} checks. A check does the thing itself, in small: it runs a model, a
 * program in the sandbox, or a write under a lock. Each runs whatever became of the others.
 */
package whetstone.internal.jobs.doctor;
