package whetstone.internal.verify;

import com.google.common.base.Suppliers;
import com.google.common.collect.Maps;
import java.util.Collections;
import java.util.Map;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Settings;
import whetstone.verify.Verifier;

/** The verifiers on the class path, by name. */
public final class Verifiers {
  /** Loaded on first use, so that a broken jar is an error to report and not a broken class. */
  private static final Supplier<SortedMap<String, Verifier>> BY_NAME =
      Suppliers.memoize(Verifiers::load);

  private Verifiers() {}

  public static Set<String> names() {
    return Collections.unmodifiableSet(BY_NAME.get().keySet());
  }

  /** Changes with any verifier's version, for the key of a step that scores. */
  public static String fingerprint() {
    return Hashes.hex(Maps.transformValues(BY_NAME.get(), Verifier::version));
  }

  /** The class and the version behind each name. */
  public static Map<String, String> identities() {
    return Map.copyOf(
        Maps.transformValues(
            BY_NAME.get(),
            verifier -> verifier.getClass().getName() + " (version " + verifier.version() + ")"));
  }

  public static Verifier named(String name) {
    Verifier verifier = BY_NAME.get().get(name);
    if (verifier == null) {
      throw new InputException(
          "There is no verifier %s. %s A plug-in's jar goes in WHETSTONE_CLASSPATH, or spark-submit's --jars."
              .formatted(name, Settings.suggestion(name, names())));
    }
    return verifier;
  }

  private static SortedMap<String, Verifier> load() {
    SortedMap<String, Verifier> verifiers = new TreeMap<>();
    try {
      for (Verifier verifier :
          ServiceLoader.load(Verifier.class, Verifiers.class.getClassLoader())) {
        verifiers.merge(verifier.name(), verifier, Verifiers::prevailing);
      }
    } catch (ServiceConfigurationError | LinkageError e) {
      throw new InputException(
          "A verifier on the class path cannot be loaded: %s%s."
              .formatted(e.getMessage(), e.getCause() == null ? "" : ": " + e.getCause()),
          e);
    }
    return verifiers;
  }

  /** A user's verifier keeps its name when a later release adds one of that name. */
  private static Verifier prevailing(Verifier one, Verifier other) {
    if (isBuiltIn(one) == isBuiltIn(other)) {
      throw new InputException(
          "Two verifiers on the class path are named %s. Rename one.".formatted(one.name()));
    }
    return isBuiltIn(one) ? other : one;
  }

  public static boolean isBuiltIn(Verifier verifier) {
    return verifier.getClass().getName().startsWith(Verifiers.class.getPackageName() + ".");
  }
}
