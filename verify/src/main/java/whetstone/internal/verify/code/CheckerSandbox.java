package whetstone.internal.verify.code;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Bytes;
import java.io.IOException;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;

/**
 * Runs a problem's assertions or checker in a second sandbox, which the program cannot read. No
 * untrusted code runs in it, so it is reused for the next response, which halves a verdict's cost.
 */
final class CheckerSandbox implements AutoCloseable {
  private static final Map<HostToolchains, Deque<Sandbox>> IDLE = new ConcurrentHashMap<>();

  private final Sandbox sandbox;
  private final Deque<Sandbox> idle;
  // The sandbox can be reused only between tests, when it is waiting for a command.
  private boolean betweenTests;

  private CheckerSandbox(Sandbox sandbox, Deque<Sandbox> idle) {
    this.sandbox = sandbox;
    this.idle = idle;
  }

  static CheckerSandbox of(
      HostToolchains host, TestSuite reference, double tolerance, SandboxLimits limits)
      throws UndecidableException {
    Deque<Sandbox> idle = IDLE.computeIfAbsent(host, unused -> new ConcurrentLinkedDeque<>());
    Sandbox sandbox = idle.poll();
    if (sandbox != null && !sandbox.alive()) {
      sandbox.close();
      sandbox = null;
    }
    // With room for the largest reference, and for any call that it makes.
    SandboxLimits generous =
        SandboxLimits.GENEROUS.plus(SandboxLimits.GENEROUS.memory(), 3 * TestSuite.MAX_LENGTH);
    CheckerSandbox checker =
        new CheckerSandbox(
            sandbox == null ? Sandbox.start(host, "judge", List.of(), generous) : sandbox, idle);
    try {
      checker.sandbox.watch(generous);
      checker.passed(
          checker.sandbox.exchange(
              Double.toString(tolerance).getBytes(UTF_8), reference.text().getBytes(UTF_8)));
      // A program can keep a test busy, with an iterator that never ends or a huge number.
      checker.sandbox.watch(
          new SandboxLimits(
              Math.max(5, limits.seconds()),
              generous.memory(),
              generous.output(),
              generous.processes()));
      return checker;
    } catch (IOException e) {
      checker.close();
      throw Sandbox.failed("the tests could not be loaded");
    } catch (UndecidableException e) {
      checker.close();
      throw e;
    }
  }

  /** Runs a test, and relays its calls to {@code program}. */
  boolean passes(int test, Sandbox program) throws IOException, UndecidableException {
    byte[] reply = begin(test, new byte[0]);
    while (reply[0] == '>') {
      reply = sandbox.exchange(program.exchange(Arrays.copyOfRange(reply, 1, reply.length)));
    }
    return passed(reply);
  }

  /** Asks the checker about what a program printed. */
  boolean accepts(int test, byte[] output) throws IOException, UndecidableException {
    return passed(begin(test, output));
  }

  private byte[] begin(int test, byte[] output) throws IOException {
    betweenTests = false;
    sandbox.nextTest();
    return sandbox.exchange(Bytes.concat((test + " ").getBytes(UTF_8), output));
  }

  private boolean passed(byte[] reply) throws UndecidableException {
    if (reply[0] != '+' && reply[0] != '-') {
      String status = reply[0] == '!' ? new String(reply, UTF_8).substring(1) : "bad_tests";
      throw new UndecidableException(status, "The tests cannot be run");
    }
    betweenTests = true;
    return reply[0] == '+';
  }

  @Override
  public void close() {
    try {
      if (betweenTests) {
        sandbox.send(new byte[0]);
        sandbox.stopWatching();
        idle.push(sandbox);
      } else {
        sandbox.close();
      }
    } catch (IOException e) {
      sandbox.close();
    }
  }
}
