package whetstone.internal.verify.code;

import java.util.Map;
import java.util.Optional;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Settings;
import whetstone.internal.verify.Configurable;
import whetstone.internal.verify.Payment;
import whetstone.internal.verify.Prerequisites;
import whetstone.verify.Verdict;
import whetstone.verify.Verifier;

/** The answer is a set of tests, and the response a program that must pass them all. */
public final class CodeVerifier implements Verifier, Configurable, Prerequisites {
  private final boolean fraction;
  private final double tolerance;
  private final double seconds;
  private final double memoryMegabytes;
  private final double outputMegabytes;
  private final int processes;
  private final String python;
  private final String cppCompiler;
  private final Optional<String> bubblewrap;

  private enum Confinement {
    BUBBLEWRAP,
    NONE
  }

  public CodeVerifier() {
    this(Settings.flags(Map.of()));
  }

  private CodeVerifier(Settings options) {
    options.allow(
        "reward",
        "tolerance",
        "time-limit",
        "memory-limit",
        "output-limit",
        "process-limit",
        "python",
        "cpp-compiler",
        "bwrap",
        "sandbox");
    fraction = options.choice("reward", Payment.ALL) == Payment.FRACTION;
    tolerance = options.number("tolerance", 0, 1, 0);
    seconds = options.positive("time-limit", Limits.MOST_SECONDS, 10);
    memoryMegabytes = options.number("memory-limit", 1, Limits.MOST_MEGABYTES, 1024);
    outputMegabytes = options.positive("output-limit", 512, 16);
    // A JVM starts with some twenty threads.
    processes = options.count("process-limit", 32, 64);
    python = options.text("python", "python3");
    cppCompiler = options.text("cpp-compiler", "g++");
    bubblewrap =
        options.choice("sandbox", Confinement.BUBBLEWRAP) == Confinement.NONE
            ? Optional.empty()
            : Optional.of(options.text("bwrap", "bwrap"));
  }

  @Override
  public Verifier with(Settings options) {
    return new CodeVerifier(options);
  }

  @Override
  public String name() {
    return "code";
  }

  @Override
  public String instruction() {
    return "Reason step by step, and end with your complete solution in one fenced code block.";
  }

  @Override
  public void check() {
    try {
      toolchain(Language.PYTHON);
    } catch (Undecidable e) {
      throw new InputException(e.reason, e);
    }
  }

  @Override
  public Verdict verify(String answer, String response) {
    Reference reference = Reference.parse(answer).orElse(null);
    if (reference == null) {
      return Verdict.undecided("bad_reference");
    }
    Program program = Program.of(response, reference).orElse(null);
    if (program == null) {
      return Verdict.noAnswer();
    }
    try {
      int passed =
          new Trial(
                  toolchain(program.language()),
                  reference,
                  limits(reference),
                  reference.number("tolerance", tolerance),
                  !fraction)
              .run(program.source());
      Verdict verdict = Verdict.of(passed == reference.size(), program.source());
      return fraction ? verdict.withReward((double) passed / reference.size()) : verdict;
    } catch (Undecidable e) {
      return Verdict.undecided(e.status);
    }
  }

  private Toolchain toolchain(Language language) throws Undecidable {
    return Toolchain.proven(Host.find(python, bubblewrap), language, cppCompiler);
  }

  private Limits limits(Reference reference) {
    return new Limits(
        reference.number("time_limit", seconds),
        (long) (reference.number("memory_limit", memoryMegabytes) * Limits.MEGABYTE),
        // However large the tests, there is room for them: a character may take three bytes.
        (int) (outputMegabytes * Limits.MEGABYTE) + 3 * reference.text().length(),
        processes);
  }
}
