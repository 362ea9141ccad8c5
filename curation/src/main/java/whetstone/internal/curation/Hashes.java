package whetstone.internal.curation;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Funnels;
import com.google.common.hash.HashCode;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import java.io.IOException;
import java.io.InputStream;

/** Stable hashes. Stored ids and seeded results depend on them, so they must never change. */
public final class Hashes {
  private Hashes() {}

  /** 128 bits of SHA-256 over the parts' text, in hexadecimal. */
  public static String hex(Object... parts) {
    return hash(parts).toString().substring(0, 32);
  }

  /** A seed that depends on the parts alone, such as (run seed, purpose, step, problem id). */
  public static long seed(Object... parts) {
    return hash(parts).asLong();
  }

  /** The same hash as {@link #hex}, of everything that {@code in} holds. */
  public static String content(InputStream in) throws IOException {
    Hasher hasher = Hashing.sha256().newHasher();
    in.transferTo(Funnels.asOutputStream(hasher));
    return hasher.hash().toString().substring(0, 32);
  }

  private static HashCode hash(Object... parts) {
    Hasher hasher = Hashing.sha256().newHasher();
    for (Object part : parts) {
      byte[] bytes = part.toString().getBytes(UTF_8);
      hasher.putInt(bytes.length).putBytes(bytes);
    }
    return hasher.hash();
  }
}
