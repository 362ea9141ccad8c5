package whetstone.internal.verify;

import whetstone.internal.core.Settings;
import whetstone.verify.Verifier;

/** A built-in verifier that has options. */
public interface ConfigurableVerifier {
  /** The record of its keys. */
  Class<?> options();

  /** The verifier with these options. An unknown key or a wrong value is refused. */
  Verifier with(Settings options);
}
