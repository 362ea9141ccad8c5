package whetstone.internal.verify.code;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs one program against one problem's tests. */
record TestRun(
    Toolchain toolchain,
    TestSuite reference,
    SandboxLimits limits,
    double tolerance,
    boolean stopAtFailure) {
  /** Returns how many tests the program passes. */
  int run(String source) throws UndecidableException {
    Optional<byte[]> built = toolchain.build(source);
    boolean streams = reference.kind() == TestSuite.TestKind.STREAMS;
    boolean judged = !streams || !reference.string("checker").isEmpty();
    int next = 0;
    int passed = 0;
    // A test that ends the sandbox fails, and the rest go on in a new one.
    while (built.isPresent() && unfinished(next, passed)) {
      int first = next;
      try (Sandbox program =
              streams
                  ? toolchain.startStdinRunner(built.get(), limits)
                  : toolchain.startCallRunner(built.get(), reference, limits);
          CheckerSandbox checker =
              judged ? CheckerSandbox.of(toolchain.host(), reference, tolerance, limits) : null) {
        while (unfinished(next, passed)) {
          int test = next++;
          program.nextTest();
          boolean passes =
              (checker != null && !streams)
                  ? checker.passes(test, program)
                  : printsExpected(test, program, checker);
          passed += passes ? 1 : 0;
        }
      } catch (IOException e) {
        if (next == first) {
          // It did not even load, and would not the next time.
          break;
        }
      }
    }
    return passed;
  }

  private boolean unfinished(int next, int passed) {
    return next < reference.size() && !(stopAtFailure && passed < next);
  }

  private boolean printsExpected(int test, Sandbox program, @Nullable CheckerSandbox checker)
      throws IOException, UndecidableException {
    byte[] reply = program.exchange(reference.stream("inputs", test).getBytes(UTF_8));
    if (reply.length == 0 || reply[0] != '+') {
      return false;
    }
    return checker != null
        ? checker.accepts(test, Arrays.copyOfRange(reply, 1, reply.length))
        : new OutputComparator(
                tolerance, reference.flag("absolute_tolerance"), reference.flag("ignore_case"))
            .match(
                reference.stream("outputs", test), new String(reply, 1, reply.length - 1, UTF_8));
  }
}
