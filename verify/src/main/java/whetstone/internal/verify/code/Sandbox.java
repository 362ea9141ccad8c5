package whetstone.internal.verify.code;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Json;

/**
 * Runs one of our Python scripts in a confined process, and exchanges length-prefixed frames with
 * it.
 */
final class Sandbox implements AutoCloseable {
  // Threads' stacks and the JVM's reservations take addresses without taking memory.
  private static final long SPARE_ADDRESSES = 4096L * SandboxLimits.MEGABYTE;

  // The kernel ends a sandbox with the thread that started it, so that thread must never end.
  private static final ExecutorService STARTER =
      Executors.newFixedThreadPool(
          4, new ThreadFactoryBuilder().setDaemon(true).setNameFormat("sandbox-%d").build());

  private static final Map<String, String> ENVIRONMENT =
      Map.of(
          "PATH", "/usr/bin:/bin",
          "LANG", "C.UTF-8",
          "PYTHONUTF8", "1",
          // The order of a set must not change a verdict between runs.
          "PYTHONHASHSEED", "0",
          // Otherwise libraries reserve threads and address space for every core.
          "OMP_NUM_THREADS", "1",
          "OPENBLAS_NUM_THREADS", "1",
          "MALLOC_ARENA_MAX", "2");

  private final Process process;
  private final int longestFrame;
  // The working folder, if there is no bubblewrap to make one.
  private final @Nullable Path folder;
  private final DataInputStream from;
  private final DataOutputStream to;
  private SandboxWatchdog watchdog;

  private Sandbox(Process process, SandboxLimits limits, @Nullable Path folder) {
    this.process = process;
    this.longestFrame = limits.output();
    this.folder = folder;
    from = new DataInputStream(process.getInputStream());
    to = new DataOutputStream(process.getOutputStream());
    watchdog = new SandboxWatchdog(process.toHandle(), SandboxLimits.GENEROUS, this::end);
  }

  /** Starts {@code script}, with {@code tools} in its view, and waits until it is confined. */
  static Sandbox start(HostToolchains host, String script, List<Path> tools, SandboxLimits limits)
      throws UndecidableException {
    Sandbox sandbox = launch(host, script, tools, limits);
    ObjectNode settings =
        Json.object()
            .put("sandboxed", host.bubblewrap().isPresent())
            .put("pid", sandbox.process.pid())
            .put("address_space", limits.memory() + SPARE_ADDRESSES)
            .setAll((ObjectNode) Json.tree(limits));
    settings.set("packages", Json.tree(host.packages()));
    try {
      sandbox.exchange(settings.toString().getBytes(UTF_8));
    } catch (IOException e) {
      String errorLine = sandbox.errorLine();
      sandbox.close();
      throw failed(errorLine);
    }
    sandbox.watch(limits);
    return sandbox;
  }

  private static Sandbox launch(
      HostToolchains host, String script, List<Path> tools, SandboxLimits limits)
      throws UndecidableException {
    List<String> command = new ArrayList<>();
    host.bubblewrap()
        .ifPresent(
            program -> command.addAll(BubblewrapCommand.prefix(program, host, tools, limits)));
    // -S, since the .pth files of installed packages can take longer than all the rest.
    String main = "import %s; %s.main()".formatted(script, script);
    Collections.addAll(command, host.python().toString(), "-S", "-B", "-c", main);
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().clear();
    builder.environment().putAll(ENVIRONMENT);
    builder.environment().put("PYTHONPATH", host.support().toString());
    try {
      Path folder =
          host.bubblewrap().isEmpty() ? Files.createTempDirectory(host.support(), "run") : null;
      builder.directory((folder == null ? host.support() : folder).toFile());
      Process process = Uninterruptibles.getUninterruptibly(STARTER.submit(builder::start));
      return new Sandbox(requireNonNull(process), limits, folder);
    } catch (IOException | ExecutionException e) {
      throw failed(e.toString());
    }
  }

  static UndecidableException failed(String errorLine) {
    return new UndecidableException(
        "sandbox_failed",
        "The code verifier's sandbox does not work here (%s). %s"
            .formatted(errorLine, HostToolchains.INSTALL));
  }

  /** Holds it to {@code limits} from now on. */
  void watch(SandboxLimits limits) {
    watchdog.close();
    watchdog = new SandboxWatchdog(process.toHandle(), limits, this::end);
  }

  /** Stops watching a sandbox that waits for its next job. */
  void stopWatching() {
    watchdog.close();
  }

  void nextTest() {
    watchdog.reset();
  }

  boolean alive() {
    return process.isAlive();
  }

  /** Sends frames and reads the reply. It fails if the sandbox ended, or was ended, before that. */
  byte[] exchange(byte[]... frames) throws IOException {
    watchdog.awaited(true);
    try {
      send(frames);
      int length = from.readInt();
      if (length < 0 || length > longestFrame) {
        throw new IOException("The reply is over the limit on output");
      }
      byte[] reply = new byte[length];
      from.readFully(reply);
      return reply;
    } finally {
      watchdog.awaited(false);
    }
  }

  void send(byte[]... frames) throws IOException {
    for (byte[] frame : frames) {
      to.writeInt(frame.length);
      to.write(frame);
    }
    to.flush();
  }

  /** The last line on stderr, from a sandbox that would not start. */
  private String errorLine() {
    end();
    try {
      String text = new String(process.getErrorStream().readNBytes(1 << 16), UTF_8).strip();
      return text.substring(text.lastIndexOf('\n') + 1);
    } catch (IOException e) {
      return e.toString();
    }
  }

  /** Bubblewrap's child is process 1 of the sandbox, and the kernel ends all the rest with it. */
  private void end() {
    if (process.isAlive()) {
      List<ProcessHandle> descendants = process.descendants().toList();
      descendants.forEach(ProcessHandle::destroyForcibly);
      // Left alone, bubblewrap exits once the last of them has gone.
      if (folder != null || descendants.isEmpty()) {
        process.toHandle().destroyForcibly();
      }
    }
  }

  @Override
  public void close() {
    watchdog.close();
    // Finding the processes means reading all of /proc, so a sandbox may first end by itself.
    if (folder != null || !closeInput() || !endsWithin(50)) {
      end();
      endsWithin(10_000);
    }
    process.destroyForcibly();
    if (folder != null) {
      delete(folder);
    }
  }

  private boolean closeInput() {
    try {
      to.close();
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  private boolean endsWithin(long milliseconds) {
    try {
      return process.waitFor(milliseconds, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  /** Deletes a temporary folder, and returns whether it could. A failure does no harm. */
  static boolean delete(Path folder) {
    try {
      MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
      return true;
    } catch (IOException e) {
      return false;
    }
  }
}
