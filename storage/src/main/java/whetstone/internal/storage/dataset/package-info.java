/**
 * The formats of datasets and of stored rollouts; docs/reference/datasets.md is the specification.
 *
 * <p>A {@link Dataset} is a folder whose {@code data/} and {@code dropped/} hold Parquet shards.
 * Its {@code manifest.json} is written last and lists the shards that count, so a step that is
 * killed leaves no dataset, and a task that runs twice adds no rows. A {@link RolloutStore} has no
 * manifest: each of its files is whole and carries its checksum in its name, so finished work
 * survives a kill.
 */
package whetstone.internal.storage.dataset;
