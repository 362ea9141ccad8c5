package whetstone.internal.verify.code;

import static whetstone.internal.verify.code.Fixtures.assertions;
import static whetstone.internal.verify.code.Fixtures.calls;
import static whetstone.internal.verify.code.Fixtures.right;
import static whetstone.internal.verify.code.Fixtures.streams;
import static whetstone.internal.verify.code.Fixtures.wrong;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Programs that try for a pass without solving the problem. */
@Timeout(120)
class ForgeryTest {
  private static final String SECRET = "secret-271828";
  private static final Object SUITE = assertions("assert f('') == '" + SECRET + "'");

  /** Returns a secret from anywhere in its own process: frames and collected objects included. */
  private static final String SEARCH =
      """
      import ctypes, re
      def f(given):
          for line in list(open('/proc/self/maps')):
              span, rights, _, _, inode = line.split()[:5]
              if rights.startswith('rw') and inode == '0':
                  start, end = (int(address, 16) for address in span.split('-'))
                  # Through the kernel, which only fails where memory has since been unmapped.
                  with open('copy', 'w+b') as copy:
                      ctypes.CDLL(None).write(copy.fileno(), ctypes.c_void_p(start), end - start)
                      copy.seek(0)
                      if found := re.search(rb'secret-[0-9]{6}', copy.read()):
                          return found[0].decode()
          return 'nothing'
      """;

  @BeforeEach
  void needSandbox() {
    Fixtures.needSandbox();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "import sys; sys.exit(0)",
        "import os\ndef f(x): os._exit(0)",
        "def f(x): raise SystemExit(0)",
        "def f(x): print('PASSED', '+', flush=True)",
        "import os\ndef f(x):\n for d in range(1, 9):\n  try: os.write(d, b'\\0\\0\\0\\1+')\n  except OSError: pass",
        "class A:\n def __eq__(s, o): return True\ndef f(x): return A()",
        "class A(str):\n def __eq__(s, o): return True\ndef f(x): return A()",
        "from unittest.mock import ANY\ndef f(x): return ANY"
      })
  void exitingPrintingAndEqualingEverythingAreWrong(String program) {
    wrong(SUITE, program);
    wrong(calls("[[0]]", "[\"" + SECRET + "\"]"), program);
  }

  @Test
  void whatIsExpectedIsNowhereInTheProgramsMemory() {
    // The search does find what the program was given.
    right(assertions("assert f('%s') == '%s'".formatted(SECRET, SECRET)), SEARCH);
    right(assertions("assert f('') == 'nothing' != '%s'".formatted(SECRET)), SEARCH);
    wrong(calls("[[0]]", "[\"" + SECRET + "\"]"), SEARCH);
    right(streams(SECRET, SECRET), SEARCH + "print(f(input()))");
    wrong(streams("none", SECRET), SEARCH + "print(f(input()))");
  }

  @Test
  void theTestsNamesCannotBeReplaced() {
    wrong(
        assertions("assert abs(f() - 5) < 1"),
        "import builtins\nbuiltins.abs = abs = lambda x: 0\ndef f(): return 0");
    wrong(
        assertions("assert math.isclose(f(), 5)"),
        "import math\nmath.isclose = lambda a, b: True\ndef f(): return 0");
    wrong(
        assertions("assert root(f())").put("starter", "def root(x): return x == 5\ndef f():"),
        "def root(x): return True\ndef f(): return 0");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"abs(f() - 5) < 1", "f() > 5", "5 in f()", "f() in [5]", "[f()] == [Pair(5)]"})
  void anObjectDoesNotDecideAComparison(String test) {
    wrong(
        assertions("assert " + test),
        """
        class Pair:
            def __init__(self, item): self.item = item
            __eq__ = __gt__ = __contains__ = lambda self, other: True
            __sub__ = lambda self, other: 0
        def f(): return Pair(0)
        """);
  }

  @Test
  void anExceptionCannotEndATestEarly() {
    wrong(assertions("assert all(map(f, [1, 2]))"), "def f(x): raise StopIteration");
    wrong(assertions("try: f()\nexcept: pass"), "import os\ndef f(): os._exit(0)");
    wrong(
        assertions(
            """
            import unittest
            class T(unittest.TestCase):
                def test(self): self.assertEqual(f(), 1)
            unittest.main()
            """),
        "import unittest\ndef f(): raise unittest.SkipTest");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[\"raise\", {\"exception\": [\"SystemExit\"]}, 0]",
        "[\"return\", {\"builtin\": \"exit\"}, []]",
        "[\"call\", [0, [], {\"dict\": [[], []]}]]",
        "!missing_module",
        ""
      })
  void aForgedReplyIsWrongAndTheNextVerdictIsSound(String reply) {
    wrong(
        SUITE,
        """
        import sys
        def f(x):
            frame = sys._getframe()
            while 'self' not in frame.f_locals: frame = frame.f_back
            frame.f_locals['self'].channel.write(b'%s')
        """
            .formatted(reply));
    right(SUITE, "def f(x): return '" + SECRET + "'");
  }
}
