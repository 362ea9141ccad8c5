package whetstone.internal.storage.hub;

import static java.util.Objects.requireNonNullElse;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import whetstone.internal.core.InputException;
import whetstone.internal.storage.fs.Location;

/**
 * The address of a file, folder or glob in a dataset on the hub.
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
            parts.group(1), HubRepository.revision(parts), requireNonNullElse(parts.group(3), "")));
  }

  /**
   * Replaces a hub location's revision by its commit, so that other processes read the same files.
   */
  public static Location pinned(Location location) {
    if (!matches(location)) {
      return location;
    }
    HubAddress address = of(location);
    return new Location(
        new HubAddress(address.repository, address.commit(), address.path).toString());
  }

  /** The commit that its revision named when this process first asked. */
  public String commit() {
    return HubDatasets.shared.commit(this);
  }

  /** The repository's name, without its owner. */
  public String name() {
    return repository.substring(repository.indexOf('/') + 1);
  }

  @Override
  public String toString() {
    return "hf://datasets/" + dataset() + (path.isEmpty() ? "" : "/" + path);
  }

  HubRepository dataset() {
    return new HubRepository(true, repository, revision);
  }

  HubAddress parent() {
    return new HubAddress(
        repository, revision, path.substring(0, Math.max(0, path.lastIndexOf('/'))));
  }
}
