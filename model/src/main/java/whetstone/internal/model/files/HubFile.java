package whetstone.internal.model.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.io.ByteSource;
import java.io.IOException;
import java.util.List;

/**
 * What the hub says of one file.
 *
 * @param hash the SHA-256 of a file in LFS, git's SHA-1 of any other; empty if a mirror gives none
 * @param size in bytes; negative if the hub does not say
 */
record HubFile(String commit, String path, String hash, long size) {
  /** The hash in an {@code ETag}, or nothing if the tag is of another kind. */
  static String hashIn(String tag) {
    String bare = tag.replaceFirst("^W/", "").replace("\"", "");
    return bare.matches("[0-9a-f]{40}|[0-9a-f]{64}") ? bare : "";
  }

  /** Its name among the cache's blobs. A commit and a path also determine a file's bytes. */
  String blob() {
    return hash.isEmpty() ? commit + "-" + path.replace("/", "--") : hash;
  }

  @SuppressWarnings("deprecation") // Git names its objects by SHA-1.
  boolean matches(ByteSource content) throws IOException {
    if (size >= 0 && content.size() != size) {
      return false;
    }
    if (hash.length() == 40) {
      ByteSource header = ByteSource.wrap(("blob " + content.size() + "\0").getBytes(UTF_8));
      return ByteSource.concat(List.of(header, content))
          .hash(Hashing.sha1())
          .toString()
          .equals(hash);
    }
    return hash.isEmpty() || content.hash(Hashing.sha256()).toString().equals(hash);
  }
}
