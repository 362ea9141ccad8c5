package whetstone.internal.storage.hub;

import com.google.common.base.CharMatcher;
import com.google.common.primitives.Doubles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import okhttp3.HttpUrl;
import whetstone.internal.core.InputException;

/**
 * The hub client's settings, most of which are the variables of {@code huggingface_hub}. Each is
 * read when it is needed, so that a mistake in one never keeps a cached model from opening.
 *
 * @param notes is told of each wait and each large download
 * @param second the unit of the waits between attempts
 * @param optionalRequestLimit the longest wait for an answer that the caller can do without
 */
public record HubSettings(
    Map<String, String> environment,
    Consumer<String> notes,
    Duration second,
    Duration optionalRequestLimit) {
  public static final HubSettings OF_PROCESS =
      new HubSettings(
          System.getenv(),
          note -> System.err.println(note),
          Duration.ofSeconds(1),
          Duration.ofSeconds(5));

  Path cache() {
    return Path.of(get("HF_HUB_CACHE", home() + "/hub"));
  }

  /** The hub's address, with no slash at its end. */
  String endpoint() {
    String named = get("HF_ENDPOINT", "https://huggingface.co").strip().replaceAll("/+$", "");
    if (!named.matches("(?i)https?://[^?#\\s]+") || HttpUrl.parse(named) == null) {
      throw new InputException("HF_ENDPOINT must be an address such as https://HOST.");
    }
    return named;
  }

  boolean offline() {
    return isTrue(get("HF_HUB_OFFLINE", get("TRANSFORMERS_OFFLINE", "")));
  }

  /** {@code HF_TOKEN}, or else what {@code hf auth login} saved; empty if there is neither. */
  String token() {
    String token = get("HF_TOKEN", "");
    if (token.isEmpty() && !isTrue(get("HF_HUB_DISABLE_IMPLICIT_TOKEN", ""))) {
      String file = get("HF_TOKEN_PATH", home() + "/token");
      try {
        token =
            Files.readString(
                Path.of(
                    file.startsWith("~/")
                        ? System.getProperty("user.home") + file.substring(1)
                        : file));
      } catch (IOException notLoggedIn) {
        return "";
      }
    }
    // The saved token may end in a line break, which no header can hold.
    return CharMatcher.whitespace().removeFrom(token);
  }

  /** The time limit in the variable {@code name}, which gives it in seconds. */
  int timeoutMillis(String name, int otherwise) {
    Double seconds = Doubles.tryParse(get(name, "0").strip());
    if (seconds == null || seconds.isNaN() || seconds < 0) {
      throw new InputException(
          "%s must be a number of seconds, not %s.".formatted(name, get(name, "")));
    }
    // The cast saturates at 24 days, which is the longest limit that a socket takes.
    return seconds == 0 ? otherwise : (int) Math.ceil(seconds * 1000);
  }

  private String home() {
    String caches = get("XDG_CACHE_HOME", System.getProperty("user.home") + "/.cache");
    return get("HF_HOME", caches + "/huggingface");
  }

  private String get(String name, String otherwise) {
    String value = environment.getOrDefault(name, "");
    return value.isBlank() ? otherwise : value;
  }

  private static boolean isTrue(String value) {
    return value.matches("(?i)1|on|yes|true");
  }
}
