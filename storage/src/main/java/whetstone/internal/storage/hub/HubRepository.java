package whetstone.internal.storage.hub;

import static java.util.Objects.requireNonNullElse;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One revision of a dataset or a model on the hub.
 *
 * @param name {@code OWNER/NAME}
 * @param revision a branch, a tag or a commit
 */
record HubRepository(boolean isDataset, String name, String revision) {
  /**
   * Both parts become paths in the cache, so each of their segments starts with a letter, a digit
   * or an underscore. Only the hub's own references may have a bare slash.
   */
  private static final Pattern MODEL =
      Pattern.compile(
          "(\\w[\\w.-]*/\\w[\\w.-]*)"
              + "(?:@(refs/(?:convert/\\w[\\w.-]*|pr/\\d+)|\\w[\\w.+-]*(?:%2[Ff]\\w[\\w.+-]*)*))?");

  /** Parses {@code OWNER/NAME} or {@code OWNER/NAME@REVISION}. */
  static Optional<HubRepository> parseModel(String model) {
    Matcher parts = MODEL.matcher(model);
    return parts.matches()
        ? Optional.of(new HubRepository(false, parts.group(1), revision(parts)))
        : Optional.empty();
  }

  /** The revision in a match's second group, with its slashes restored. */
  static String revision(Matcher parts) {
    return requireNonNullElse(parts.group(2), "main").replaceAll("%2[Ff]", "/");
  }

  static boolean isCommit(String revision) {
    return revision.matches("[0-9a-f]{40}");
  }

  String kind() {
    return isDataset ? "dataset" : "model";
  }

  /** The path of its page on the hub. */
  String urlPath() {
    return isDataset ? "datasets/" + name : name;
  }

  @Override
  public String toString() {
    return revision.equals("main") ? name : name + "@" + revision.replace("/", "%2F");
  }
}
