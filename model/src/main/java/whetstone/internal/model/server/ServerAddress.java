package whetstone.internal.model.server;

import com.google.common.base.Splitter;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import whetstone.internal.model.ModelException;

/** A served model's name and base URLs, written {@code NAME@URL} or {@code NAME@URL,URL}. */
record ServerAddress(String name, List<String> urls) {
  private static final Pattern FORM = Pattern.compile("(?is)((?:(?!://).)+?)@(https?://.*)");

  /**
   * Whether the text is meant as an address. That includes a malformed one, which {@link #parse}
   * explains better than the hub would.
   */
  static boolean looksLikeOne(String model) {
    return model.matches("(?is)https?://.*|.*@(\\w+://.*|[\\w.-]+(:\\d+)?/v1/?|[\\w.-]+:\\d+)");
  }

  /** No message quotes the address, since a mistaken one may hold a key. */
  static ServerAddress parse(String model) {
    Matcher parts = FORM.matcher(model);
    if (!parts.matches()) {
      throw new ModelException(
          "Name a server's model as NAME@URL, such as Qwen/Qwen3-32B@http://localhost:8000/v1.");
    }
    return new ServerAddress(
        parts.group(1),
        Splitter.on(',')
            .trimResults()
            .omitEmptyStrings()
            .splitToStream(parts.group(2))
            .map(ServerAddress::baseUrl)
            .distinct()
            .toList());
  }

  private static String baseUrl(String typed) {
    String malformed =
        "A server's URL must be like http://localhost:8000/v1, with commas between several.";
    URI url;
    try {
      url = new URI(typed.replaceFirst("(/chat/completions)?/*$", ""));
    } catch (URISyntaxException e) {
      throw new ModelException(malformed);
    }
    if (url.getRawUserInfo() != null || url.getRawQuery() != null || url.getRawFragment() != null) {
      throw new ModelException(
          "A server's URL is written to manifests, so it takes no password or query. Put the key in %s."
              .formatted(EndpointPool.API_KEY_VARIABLE));
    }
    if (url.getHost() == null || url.getPort() > 65535 || !typed.matches("(?is)https?:.*")) {
      throw new ModelException(malformed);
    }
    return url + (url.getRawPath().isEmpty() ? "/v1" : "");
  }
}
