package whetstone.internal.storage.dataset;

import java.io.Serializable;
import java.util.List;
import java.util.Map;

/**
 * The shards that one task wrote, and the counts of their rows.
 *
 * @param totals sums of the kept rows' rollout counts, where they have them
 * @param digest the sum of its rows' hashes, so that the dataset's fingerprint does not depend on
 *     its partitioning
 */
public record WriteTaskResult(
    List<Shard> shards,
    List<Shard> droppedShards,
    Map<String, Long> domains,
    Map<String, Long> reasons,
    Map<String, Long> totals,
    long digest)
    implements Serializable {}
