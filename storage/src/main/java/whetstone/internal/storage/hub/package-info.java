/**
 * The client for datasets and models on the Hugging Face hub. Both go through {@code HubClient}
 * (token, redirects, retries) and {@code HubDownload} (resuming, hash check) into the cache that
 * Python's {@code huggingface_hub} keeps, so that the two share their downloads.
 *
 * <p>{@link HubModel} fetches a model's files by name. {@link HubFileSystem} makes the files at
 * {@code hf://datasets/OWNER/NAME[@REVISION]/PATH} files like any others. It downloads a file
 * whole, once on each machine that opens it, and does not read it by ranges: a run reads each input
 * several times (its fields, its checksum, its rows), the hub limits requests, and only a whole
 * file can be checked against its hash.
 */
package whetstone.internal.storage.hub;
