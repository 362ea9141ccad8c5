package whetstone.internal.model.files;

import static java.util.Objects.requireNonNullElse;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * {@code OWNER/NAME} or {@code OWNER/NAME@REVISION}. Both parts become paths in the cache, so each
 * of their segments starts with a letter, a digit or an underscore.
 */
record HubName(String repository, String revision) {
  /** As for datasets, only the hub's own references may have a bare slash. */
  private static final Pattern FORM =
      Pattern.compile(
          "(\\w[\\w.-]*/\\w[\\w.-]*)"
              + "(?:@(refs/(?:convert/\\w[\\w.-]*|pr/\\d+)|\\w[\\w.+-]*(?:%2[Ff]\\w[\\w.+-]*)*))?");

  static Optional<HubName> parse(String model) {
    Matcher parts = FORM.matcher(model);
    if (!parts.matches()) {
      return Optional.empty();
    }
    String revision = requireNonNullElse(parts.group(2), "main").replaceAll("%2[Ff]", "/");
    return Optional.of(new HubName(parts.group(1), revision));
  }

  static boolean isCommit(String revision) {
    return revision.matches("[0-9a-f]{40}");
  }

  @Override
  public String toString() {
    return revision.equals("main") ? repository : repository + "@" + revision.replace("/", "%2F");
  }
}
