package whetstone.internal.curation.dataset;

import java.io.Serializable;

/**
 * One Parquet file of a dataset.
 *
 * @param path relative to the dataset's folder
 * @param checksum the first 128 bits of its SHA-256
 */
public record Shard(String path, long rows, String checksum) implements Serializable {}
