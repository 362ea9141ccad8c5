package whetstone.internal.curation;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A policy's rollouts on one problem. The three rates are null when no rollout had a verdict.
 *
 * @param rollouts those with a verdict, truncated ones included
 * @param undecided those without
 */
public record Estimate(
    String policy,
    int rollouts,
    int passes,
    int truncated,
    int undecided,
    @Nullable Double passRate,
    @Nullable Double passLow,
    @Nullable Double passHigh)
    implements Serializable {}
