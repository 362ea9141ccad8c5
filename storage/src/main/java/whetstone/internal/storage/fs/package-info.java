/**
 * Files on any Hadoop file system, local disks and S3 included. A {@link
 * whetstone.internal.storage.fs.Location} is published whole or not at all, and no folder is ever
 * renamed. An output folder is marked as ours, and held by one command at a time.
 * docs/reference/storage.md gives the rules.
 */
package whetstone.internal.storage.fs;
