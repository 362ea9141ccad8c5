package whetstone.internal.storage.dataset;

import java.io.Serializable;
import java.util.List;
import java.util.Map;

/**
 * What one task wrote.
 *
 * @param totals sums of the kept rows' rollout counts, where they have them
 * @param digest the sum of its rows' hashes, so that no partitioning changes the dataset's
 */
public record WriteTaskResult(
    List<Shard> shards,
    List<Shard> droppedShards,
    Map<String, Long> domains,
    Map<String, Long> reasons,
    Map<String, Long> totals,
    long digest)
    implements Serializable {}
