package whetstone.internal.storage.hub;

import static java.util.Objects.requireNonNullElse;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import whetstone.internal.core.InputException;
import whetstone.internal.storage.fs.Location;

/**
 * A file, folder or glob in a dataset's repository.
 *
 * @param repository {@code OWNER/NAME}
 * @param path within the repository; empty for all of it
 */
public record HubAddress(String repository, String revision, String path) {
  /** Only the hub's own references may have a bare slash; any other is written {@code %2F}. */
  private static final Pattern FORM =
      Pattern.compile(
          "hf://datasets/(\\w[\\w.-]*/\\w[\\w.-]*)(?:@(refs/(?:convert/[\\w.-]+|pr/\\d+)|[^/]+))?(?:/(.*))?");

  public static boolean matches(Location location) {
    return location.address().startsWith("hf:");
  }

  public static HubAddress of(Location location) {
    return parse(location.address())
        .orElseThrow(
            () ->
                new InputException(
                    location
                        + " names no dataset. Write it as hf://datasets/OWNER/NAME[@REVISION]/PATH."));
  }

  static Optional<HubAddress> parse(String address) {
    Matcher parts = FORM.matcher(address);
    if (!parts.matches()) {
      return Optional.empty();
    }
    return Optional.of(
        new HubAddress(
            parts.group(1),
            requireNonNullElse(parts.group(2), "main").replaceAll("(?i)%2F", "/"),
            requireNonNullElse(parts.group(3), "")));
  }

  /** Any location as another process must be given it: on the hub, at this process's commit. */
  public static Location pinned(Location location) {
    if (!matches(location)) {
      return location;
    }
    HubAddress address = of(location);
    return new Location(
        new HubAddress(address.repository, address.commit(), address.path).toString());
  }

  /** What its revision was when this process first asked. */
  public String commit() {
    return HubDatasets.shared().commit(this);
  }

  /** The repository's name, without its owner. */
  public String name() {
    return repository.substring(repository.indexOf('/') + 1);
  }

  @Override
  public String toString() {
    return "hf://datasets/"
        + repository
        + (revision.equals("main") ? "" : "@" + revision.replace("/", "%2F"))
        + (path.isEmpty() ? "" : "/" + path);
  }

  HubAddress parent() {
    return new HubAddress(
        repository, revision, path.substring(0, Math.max(0, path.lastIndexOf('/'))));
  }
}
