/**
 * Everything that touches DJL, and the client for servers. This package has what callers share: a
 * {@link Policy} turns a {@link GenerationRequest} into {@link Rollout}s.
 *
 * <p>Each package uses only those before it: {@code natives}, {@code files}, {@code torch}, {@code
 * embed}, {@code generate}, {@code train}. {@code server} stands apart from them all.
 */
package whetstone.internal.model;
