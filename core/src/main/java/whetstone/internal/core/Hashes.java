package whetstone.internal.core;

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
    return hex128(hash(parts));
  }

  /** A seed that depends on the parts alone, such as (run seed, purpose, step, problem id). */
  public static long seed(Object... parts) {
    return hash(parts).asLong();
  }

  /** The same hash as {@link #hex}, of everything that {@code in} holds. */
  public static String content(InputStream in) throws IOException {
    Hasher hasher = Hashing.sha256().newHasher();
    in.transferTo(Funnels.asOutputStream(hasher));
    return hex128(hasher.hash());
  }

  public static String content(byte[] bytes) {
    return hex128(Hashing.sha256().hashBytes(bytes));
  }

  /** What {@link #content} gives for the bytes of which this is the SHA-256. */
  public static String hex128(HashCode sha256) {
    return sha256.toString().substring(0, 32);
  }

  /** Extends a fast 64-bit hash by one value, with SplitMix64's mixer. Order matters. */
  public static long chain(long hash, long value) {
    long mixed = hash * 0x9e3779b97f4a7c15L + value + 0x632be59bd9b4e019L;
    mixed = (mixed ^ (mixed >>> 30)) * 0xbf58476d1ce4e5b9L;
    mixed = (mixed ^ (mixed >>> 27)) * 0x94d049bb133111ebL;
    return mixed ^ (mixed >>> 31);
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
