/**
 * The statistics of pass rates. A {@link Posterior} is what a few rollouts show of one problem, a
 * {@link Band} is a range of rates worth training on, and {@link Accuracy} is a mean over problems
 * with its interval.
 */
package whetstone.internal.sampling.stats;
