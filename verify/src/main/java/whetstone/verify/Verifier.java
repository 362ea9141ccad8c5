package whetstone.verify;

import java.time.Duration;

/**
 * Scores one response against a problem's answer.
 *
 * <p>Implementations are found through {@link java.util.ServiceLoader}. They are called from
 * several threads at once, and must give the same verdict for the same arguments.
 */
public interface Verifier {
  /** What a problem's {@code verifier} column says to use this one. */
  String name();

  /** Raise it when a verdict changes, so that a rerun measures and trains again. */
  default int version() {
    return 1;
  }

  /** How long one call of {@link #verify} may take, after which its response gets no verdict. */
  default Duration timeLimit() {
    return Duration.ofMinutes(1);
  }

  /** How to answer, added to each prompt that has no instruction of its own. May be empty. */
  String instruction();

  /** Judges {@code response}, a model's whole output, against the reference {@code answer}. */
  Verdict verify(String answer, String response);
}
