/**
 * The dataset format: {@code data/} and {@code dropped/} hold Parquet shards, and {@code
 * manifest.json}, written last, lists the ones that count. docs/reference/datasets.md is the
 * specification.
 */
package whetstone.internal.storage.dataset;
