/**
 * One Spark job for each step. Each is a record of the step's settings, which its manifest stores,
 * and distributes an algorithm that lives in another module.
 */
package whetstone.internal.jobs.steps;
