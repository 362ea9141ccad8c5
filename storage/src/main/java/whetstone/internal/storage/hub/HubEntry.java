package whetstone.internal.storage.hub;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.hash.Hashing;
import com.google.common.io.ByteSource;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.file.Path;

/**
 * A file or folder of one commit, as the hub describes it.
 *
 * @param size in bytes; negative if the hub does not say
 * @param hash the SHA-256 of a file in LFS, git's SHA-1 of any other; empty if a mirror gives none
 */
record HubEntry(String commit, String path, boolean folder, long size, String hash) {
  static final HubEntry ROOT = new HubEntry("", "", true, 0, "");

  /** Reads one element of a folder's listing. */
  static HubEntry of(String commit, JsonNode listed) {
    return new HubEntry(
        commit,
        listed.path("path").asText(),
        !listed.path("type").asText().equals("file"),
        listed.path("size").asLong(),
        (listed.hasNonNull("lfs") ? listed.path("lfs") : listed).path("oid").asText());
  }

  /** The hash in an {@code ETag}, or empty if the tag is of another kind. */
  static String hashIn(String tag) {
    String bare = tag.replaceFirst("^W/", "").replace("\"", "");
    return bare.matches("[0-9a-f]{40}|[0-9a-f]{64}") ? bare : "";
  }

  String name() {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  /** Its name among the cache's blobs. Without a hash, the commit and the path identify it. */
  String blobName() {
    return hashIn(hash).isEmpty() ? commit + "-" + path.replace("/", "--") : hashIn(hash);
  }

  /** Whether a local file has this size and hash, as far as they are known. */
  @SuppressWarnings("deprecation") // Git names its objects by SHA-1.
  boolean matches(Path file) throws IOException {
    ByteSource content = MoreFiles.asByteSource(file);
    if (size >= 0 && content.size() != size) {
      return false;
    }
    if (hash.length() == 40) {
      ByteSource header = ByteSource.wrap(("blob " + content.size() + "\0").getBytes(US_ASCII));
      return ByteSource.concat(header, content).hash(Hashing.sha1()).toString().equals(hash);
    }
    return hash.isEmpty() || content.hash(Hashing.sha256()).toString().equals(hash);
  }
}
