/**
 * Datasets on the Hugging Face hub, as {@code hf://datasets/OWNER/NAME[@REVISION]/PATH}.
 *
 * <p>{@link HubFileSystem} makes them files like any others. It downloads a file whole, once on
 * each machine that opens it, and does not read it by ranges: a run reads each input several times
 * (its fields, its checksum, its rows), the hub limits requests, and only a whole file can be
 * checked against its hash.
 */
package whetstone.internal.storage.hub;
