package whetstone.internal.verify;

import whetstone.internal.curation.Settings;
import whetstone.verify.Verifier;

/** A built-in verifier that has options. */
public interface Configurable {
  /** The verifier with these options. An unknown key or a wrong value is refused. */
  Verifier with(Settings options);
}
