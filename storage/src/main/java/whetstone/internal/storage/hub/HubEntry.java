package whetstone.internal.storage.hub;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;

/**
 * A file or folder, as the hub lists it.
 *
 * @param hash the SHA-256 of a {@code large} file, and git's id of any other
 */
record HubEntry(String path, boolean folder, long size, boolean large, String hash) {
  static final HubEntry ROOT = new HubEntry("", true, 0, false, "");

  static HubEntry of(JsonNode listed) {
    boolean large = listed.hasNonNull("lfs");
    return new HubEntry(
        listed.path("path").asText(),
        !listed.path("type").asText().equals("file"),
        listed.path("size").asLong(),
        large,
        (large ? listed.path("lfs") : listed).path("oid").asText());
  }

  String name() {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  /** Gives {@link #hash} once it has been given the file's bytes. */
  @SuppressWarnings("deprecation") // SHA-1 is git's choice.
  Hasher hasher() {
    return large
        ? Hashing.sha256().newHasher()
        : Hashing.sha1().newHasher().putString("blob " + size + "\0", US_ASCII);
  }
}
