package whetstone.internal.model.files;

import com.google.common.base.CharMatcher;
import com.google.common.primitives.Doubles;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import whetstone.internal.model.ModelException;

/**
 * The variables of {@code huggingface_hub}. Each is read when it is needed, so that a mistake in
 * one never keeps a cached model from opening.
 */
final class HubSettings {
  private static final int DEFAULT_TIMEOUT_MILLIS = 10_000;

  private final Map<String, String> environment;

  HubSettings(Map<String, String> environment) {
    this.environment = environment;
  }

  Path cache() {
    return Path.of(get("HF_HUB_CACHE", home() + "/hub"));
  }

  /** It has no slash at its end. */
  URI endpoint() {
    String named = get("HF_ENDPOINT", "https://huggingface.co").strip().replaceAll("/+$", "");
    try {
      URI endpoint = URI.create(named);
      if (named.matches("(?i)https?://[^?#]+") && endpoint.getPort() <= 65535) {
        return endpoint;
      }
    } catch (IllegalArgumentException e) {
      throw malformedEndpoint();
    }
    throw malformedEndpoint();
  }

  private static ModelException malformedEndpoint() {
    return new ModelException("HF_ENDPOINT must be an address such as https://HOST.");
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
    // A line break would make the JDK refuse the header, in a message that quotes the token.
    return CharMatcher.whitespace().removeFrom(token);
  }

  /** How long the hub may be silent when asked about a file. */
  int lookupMillis() {
    return millis("HF_HUB_ETAG_TIMEOUT");
  }

  /** How long a download may be silent. */
  int downloadMillis() {
    return millis("HF_HUB_DOWNLOAD_TIMEOUT");
  }

  private int millis(String name) {
    Double seconds = Doubles.tryParse(get(name, "0").strip());
    if (seconds == null || seconds.isNaN() || seconds < 0) {
      throw new ModelException(
          "%s must be a number of seconds, not %s.".formatted(name, get(name, "")));
    }
    // The cast saturates at 24 days, which is the longest limit that a socket takes.
    return seconds == 0 ? DEFAULT_TIMEOUT_MILLIS : (int) Math.ceil(seconds * 1000);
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
