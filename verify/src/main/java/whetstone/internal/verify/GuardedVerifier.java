package whetstone.internal.verify;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import whetstone.verify.Verdict;
import whetstone.verify.Verifier;

/** A verifier whose faults cost one verdict each, and not the job. */
record GuardedVerifier(Verifier verifier) implements Verifier {
  private static final Set<String> REPORTED = ConcurrentHashMap.newKeySet();

  @Override
  public String name() {
    return verifier.name();
  }

  @Override
  public int version() {
    return verifier.version();
  }

  @Override
  public String instruction() {
    return verifier.instruction();
  }

  @Override
  public Verdict verify(String answer, String response) {
    try {
      return requireNonNull(verifier.verify(answer, response), "verify returned null");
    } catch (Throwable fault) {
      // Errors too: a response can overflow a parser's stack, or ask for too large an array.
      if (REPORTED.add(name())) {
        System.err.printf(
            "Warning: the verifier %s failed. Each failure is a verifier_error; the first was %s",
            name(), Throwables.getStackTraceAsString(fault));
      }
      return Verdict.undecided("verifier_error");
    }
  }
}
