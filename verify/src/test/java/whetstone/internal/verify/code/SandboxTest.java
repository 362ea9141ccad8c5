package whetstone.internal.verify.code;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static whetstone.internal.verify.code.Fixtures.assertions;
import static whetstone.internal.verify.code.Fixtures.need;
import static whetstone.internal.verify.code.Fixtures.right;
import static whetstone.internal.verify.code.Fixtures.streams;
import static whetstone.internal.verify.code.Fixtures.with;
import static whetstone.internal.verify.code.Fixtures.wrong;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import whetstone.verify.Verifier;

/** The guards. Each program has a bound of its own, so that a broken guard harms nothing. */
@Timeout(120)
class SandboxTest {
  private static final Verifier BARE = with(Map.of("sandbox", "none"));
  private static final String OK = streams("", "ok").toString();

  @BeforeEach
  void needSandbox() {
    Fixtures.needSandbox();
  }

  /** The program works without the sandbox, so it is the sandbox that stops it. */
  private static void stopped(String program) {
    wrong(OK, program);
    assertThat(BARE.verify(OK, program).status()).isEqualTo("correct");
  }

  @Test
  void theHostsFilesAreOutOfSight(@TempDir Path folder) throws IOException {
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxrwxrwx"));
    Path file = Files.writeString(folder.resolve("note"), "ok");
    stopped("print(open('%s').read())".formatted(file));
    wrong(OK, "open('%s', 'w')\nprint('ok')".formatted(folder.resolve("new")));
    assertThat(folder.resolve("new")).doesNotExist();
  }

  @Test
  void theCompilerIsConfinedToo(@TempDir Path folder) throws IOException {
    need(HostToolchains.program("g++").isPresent(), "g++ is not installed");
    Path file = Files.writeString(folder.resolve("note"), "\"ok\"");
    stopped(
        "```cpp\n#include <cstdio>\nint main() { puts(\n#include \"%s\"\n); }\n```"
            .formatted(file));
  }

  @Test
  void thereIsNoNetwork() throws IOException {
    try (ServerSocket server = new ServerSocket(0, 5, InetAddress.getByName("127.0.0.1"))) {
      String program =
          "import socket\nsocket.create_connection(('127.0.0.1', %d))\nprint('ok')"
              .formatted(server.getLocalPort());
      wrong(OK, program);
      server.setSoTimeout(50);
      assertThatThrownBy(server::accept).isInstanceOf(SocketTimeoutException.class);
      assertThat(BARE.verify(OK, program).status()).isEqualTo("correct");
    }
  }

  @Test
  void theProgramHasNoRightsAndSeesOnlyItsOwn() {
    right(
        assertions(
            "assert 'HOME' not in environment and 'OPT_OUT_TRACKING' not in environment",
            "assert processes == ['1', '2'] and user != 0",
            "assert 'CapEff:\\t0000000000000000' in status and 'NoNewPrivs:\\t1' in status",
            "assert writable == ['/tmp', '/dev/shm']"),
        """
        import os, sys
        environment, user, status = dict(os.environ), os.getuid(), open('/proc/self/status').read()
        processes = sorted(filter(str.isdigit, os.listdir('/proc')))
        folders = ['/', '/tmp', '/dev', '/dev/shm', '/proc', '/usr/lib', *filter(os.path.isabs, sys.path)]
        writable = [f for f in folders if os.path.exists(f) and not os.statvfs(f).f_flag & os.ST_RDONLY]
        """);
  }

  @Test
  void nothingIsLeftForTheNextProgram() {
    right(OK, "open('/tmp/left', 'w')\nprint('ok')");
    wrong(OK, "open('/tmp/left')\nprint('ok')");
  }

  @Test
  void theWaysAroundTheLimitsAreClosed() {
    stopped("import os\nos.memfd_create('m')\nprint('ok')");
    right(
        assertions("assert errors == [38, 38]"),
        """
        import ctypes
        libc, errors = ctypes.CDLL(None, use_errno=True), []
        for call in (lambda: libc.unshare(0x10000000), lambda: libc.shmget(0, 0, 0)):
            call()
            errors.append(ctypes.get_errno())
        """);
  }

  @Test
  void processesAreCapped() {
    right(
        assertions("assert 40 < started < 64"),
        """
        import os, time
        started = 0
        try:
            while started < 100:
                if os.fork() == 0:
                    time.sleep(20)
                    os._exit(0)
                started += 1
        except BlockingIOError:
            pass
        """);
  }

  @Test
  void childrenEndWithTheVerdict() {
    String mark = UUID.randomUUID().toString();
    String program =
        """
        import subprocess, sys
        child = [sys.executable, '-S', '-c', 'import time; time.sleep(20)', '%s']
        subprocess.Popen(child, start_new_session=True)
        print(f := 'ok')
        """
            .formatted(mark);
    right(OK, program);
    right(assertions("assert f == 'ok'"), program);
    assertThat(ProcessHandle.allProcesses().flatMap(each -> each.info().commandLine().stream()))
        .noneMatch(line -> line.contains(mark));
  }

  @Test
  void aForkBombRunsIntoTheCap() {
    // It doubles until 65 processes are alive at once, and says whether any fork was refused.
    String bomb =
        """
        import os
        def split(depth):
            if depth == 0:
                os.write(report, b'+')
                os.read(wait, 1)
                return
            try:
                child = os.fork()
            except OSError:
                os.write(report, b'-' * 2 ** depth)
                return
            split(depth - 1)
            os.waitpid(child, 0) if child else os._exit(0)
        (reports, report), (wait, release) = os.pipe(), os.pipe()
        if os.fork() == 0:
            os.close(release)
            split(6)
            os._exit(0)
        marks = b''.join(os.read(reports, 1) for _ in range(64))
        os.close(release)
        os.wait()
        print('capped' if b'-' in marks else 'ok')
        """;
    right(streams("", "capped"), bomb);
    assertThat(with(Map.of("process-limit", 128)).verify(OK, bomb).status()).isEqualTo("correct");
  }

  @Test
  void timeIsCpuTimeOverAllProcesses() {
    Object brief = assertions("assert f()").put("time_limit", 0.2);
    String spin = "import os, time\ndef spin(s):\n while time.process_time() < s: pass\n";
    // The two sleepers take no CPU, so they run beside the others.
    ExecutorService threads = Executors.newCachedThreadPool();
    CompletableFuture<Void> sleepers =
        CompletableFuture.allOf(
            CompletableFuture.runAsync(
                () -> right(brief, "import time\ndef f(): return time.sleep(0.5) or True"),
                threads),
            CompletableFuture.runAsync(
                () -> wrong(brief, "import time\ndef f(): return time.sleep(8) or True"), threads));
    threads.shutdown();
    wrong(brief, spin + "def f(): return spin(5) or True");
    wrong(
        brief,
        spin
            + "def f():\n for _ in range(20):\n  os.fork() or os._exit(spin(0.1) or 0)\n"
            + "  os.wait()\n return True");
    sleepers.join();
  }

  @Test
  void memoryIsCountedOverAllProcesses() {
    Object small = streams("", "ok").put("memory_limit", 64);
    right(small, "x = b'1' * (20 << 20)\nprint('ok')");
    wrong(small, "x = b'1' * (80 << 20)\nprint('ok')");
    wrong(assertions("assert f").put("memory_limit", 64), "f = len(b'1' * (80 << 20))");
    wrong(
        small,
        """
        import os, time
        children = [os.fork() or (b'1' * (30 << 20), time.sleep(5), os._exit(0)) for _ in range(5)]
        os.wait()
        print('ok')
        """);
  }

  @Test
  void outputAndFilesAreCapped() {
    String flood = "print('ok')\nfor _ in range(200): print(' ' * (1 << 20))\nf = 1";
    wrong(OK, flood);
    wrong(assertions("assert f"), flood);
    wrong(assertions("assert f()"), "def f(): return 'x' * (20 << 20)");
    String files = "for n in range(%d): open(str(n), 'wb').write(bytes(%d << 20))\nprint('ok')";
    right(OK, files.formatted(2, 8));
    wrong(OK, files.formatted(1, 20));
    wrong(OK, files.formatted(10, 8));
  }
}
