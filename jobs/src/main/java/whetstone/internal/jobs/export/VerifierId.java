package whetstone.internal.jobs.export;

import com.google.common.base.Preconditions;
import com.google.common.base.Strings;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import whetstone.internal.core.InputException;
import whetstone.internal.verify.Verifiers;
import whetstone.verify.Verifier;

/**
 * Identifies a verifier's implementation, written {@code NAME[:VERSION[:CLASS]]}. The name alone is
 * not enough, since a plug-in may replace a built-in verifier.
 *
 * @param version empty for any, and then of any class
 * @param plugIn its class; empty if it is built in
 */
public record VerifierId(String name, String version, String plugIn) {
  private static final Pattern WRITTEN = Pattern.compile("(?s)(.*?)(?::(-?\\d+)(?::([^:]+))?)?");

  /** Identifies the verifier of this name on the class path. */
  public static VerifierId of(String name) {
    if (!Verifiers.names().contains(name)) {
      throw new InputException(
          "There is no verifier %s. If it is a plug-in, add its jar to WHETSTONE_CLASSPATH."
              .formatted(name));
    }
    Verifier verifier = Verifiers.named(name);

    return new VerifierId(
        name,
        String.valueOf(verifier.version()),
        Verifiers.isBuiltIn(verifier) ? "" : verifier.getClass().getName());
  }

  public static VerifierId parse(String written) {
    Matcher parts = WRITTEN.matcher(written);
    Preconditions.checkState(parts.matches());
    return new VerifierId(
        parts.group(1), Strings.nullToEmpty(parts.group(2)), Strings.nullToEmpty(parts.group(3)));
  }

  /**
   * Throws if the verifier here has another class. Another version only gets a warning, so that an
   * upgrade does not break exports.
   */
  public void require(Consumer<String> warnings) {
    VerifierId here = of(name);
    if (!version.isEmpty() && !plugIn.equals(here.plugIn)) {
      throw new InputException(
          "The verifier %s must be %s, but here it is %s. Set WHETSTONE_CLASSPATH as it was for the export."
              .formatted(name, code(), here.code()));
    }
    if (!version.isEmpty() && !version.equals(here.version)) {
      warnings.accept(
          "The verifier %s is at version %s here, not %s, so some verdicts may differ."
              .formatted(name, here.version, version));
    }
  }

  private String code() {
    return plugIn.isEmpty() ? "the built-in one" : "the plug-in " + plugIn;
  }

  @Override
  public String toString() {
    return name + ":" + version + (plugIn.isEmpty() ? "" : ":" + plugIn);
  }
}
