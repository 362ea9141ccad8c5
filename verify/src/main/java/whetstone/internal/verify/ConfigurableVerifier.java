package whetstone.internal.verify;

import java.util.List;
import java.util.function.Function;
import whetstone.internal.core.Key;
import whetstone.internal.core.KeySpec;
import whetstone.internal.core.Settings;
import whetstone.verify.Verifier;

/**
 * A built-in verifier that has options.
 *
 * @param <O> the record of its options, whose components carry {@link Key}
 */
public abstract class ConfigurableVerifier<O extends Record> implements BuiltInVerifier {
  protected final O options;
  private final Function<Settings, Verifier> constructor;

  protected ConfigurableVerifier(
      Class<O> type, Settings settings, Function<Settings, Verifier> constructor) {
    this.options = settings.read(type);
    this.constructor = constructor;
  }

  final List<KeySpec> keys() {
    return KeySpec.of(options.getClass());
  }

  /** Returns this verifier with other options, and refuses an unknown key or a wrong value. */
  public final Verifier with(Settings settings) {
    return constructor.apply(settings);
  }
}
