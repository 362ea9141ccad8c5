package whetstone.internal.verify.code;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Kills a sandbox whose processes together exceed their limits, which the kernel's per-process
 * limits cannot detect. It measures CPU time, and counts waiting time in its own polls, so that a
 * busy machine or a JVM pause does not count against a program.
 */
final class SandboxWatchdog implements AutoCloseable {
  private static final int POLLS_PER_SECOND = 10;
  private static final int TICKS_PER_SECOND = 100;
  // Memory allowed for the runner and bubblewrap. The runner also holds a copy of the output.
  private static final long OVERHEAD = 16L * SandboxLimits.MEGABYTE;

  private static final ScheduledExecutorService TIMER =
      Executors.newScheduledThreadPool(
          2, new ThreadFactoryBuilder().setDaemon(true).setNameFormat("watchdog-%d").build());

  private final ProcessHandle process;
  private final SandboxLimits limits;
  private final Runnable end;
  private final Future<?> polling;
  private volatile boolean awaited;
  private long firstTicks = -1;
  private long lastTicks;
  private int waitedPolls;
  private int idlePolls;

  SandboxWatchdog(ProcessHandle process, SandboxLimits limits, Runnable end) {
    this.process = process;
    this.limits = limits;
    this.end = end;
    long period = 1000 / POLLS_PER_SECOND;
    polling = TIMER.scheduleWithFixedDelay(this::poll, period, period, TimeUnit.MILLISECONDS);
  }

  /** Starts the time limit afresh, for the next test. */
  synchronized void reset() {
    firstTicks = -1;
    waitedPolls = 0;
    idlePolls = 0;
  }

  /** Sets whether a reply is awaited. Only then does idle time count against the sandbox. */
  void awaited(boolean awaited) {
    this.awaited = awaited;
  }

  private synchronized void poll() {
    long ticks = 0;
    long memory = 0;
    boolean running = false;
    for (ProcessHandle each : Stream.concat(Stream.of(process), process.descendants()).toList()) {
      Usage usage = Usage.of(each.pid());
      ticks += usage.ticks();
      memory += usage.memory();
      running |= usage.running();
    }
    firstTicks = firstTicks < 0 ? ticks : firstTicks;
    waitedPolls += awaited ? 1 : 0;
    idlePolls = awaited && !running && ticks == lastTicks ? idlePolls + 1 : 0;
    lastTicks = ticks;
    if (memory > limits.memory() + OVERHEAD + 2L * limits.output()
        || ticks - firstTicks > limits.seconds() * TICKS_PER_SECOND
        || idlePolls > (limits.seconds() + 1) * POLLS_PER_SECOND
        || waitedPolls > (20 * limits.seconds() + 10) * POLLS_PER_SECOND) {
      end.run();
    }
  }

  @Override
  public void close() {
    polling.cancel(false);
  }

  /**
   * One process's use, as proc(5) gives it.
   *
   * @param ticks of CPU time, with that of the children which it has waited for
   * @param memory resident bytes that no file on a disk stands behind
   * @param running on a CPU, in line for one, or waiting for a disk
   */
  private record Usage(long ticks, long memory, boolean running) {
    static final Usage GONE = new Usage(0, 0, false);

    static Usage of(long pid) {
      try {
        Path folder = Path.of("/proc", Long.toString(pid));
        String stat = read(folder.resolve("stat"));
        if (stat.isEmpty()) {
          return GONE;
        }
        // After the name, which the program chooses.
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
        long ticks = 0;
        for (int field = 11; field <= 14; field++) {
          ticks += Long.parseLong(fields[field]);
        }
        long memory = 0;
        boolean running = false;
        // By thread, since a process whose first thread has ended shows no memory of its own.
        try (Stream<Path> threads = Files.list(folder.resolve("task"))) {
          for (Path thread : threads.toList()) {
            String status = read(thread.resolve("status"));
            memory = Math.max(memory, bytes(status, "RssAnon") + bytes(status, "RssShmem"));
            running |= status.contains("\nState:\tR") || status.contains("\nState:\tD");
          }
        }
        return new Usage(ticks, memory, running);
      } catch (IOException | UncheckedIOException e) {
        return GONE;
      }
    }

    private static long bytes(String status, String key) {
      int at = status.indexOf("\n" + key + ":");
      return at < 0
          ? 0
          : 1024
              * Long.parseLong(
                  status.substring(at + key.length() + 2, status.indexOf("kB", at)).strip());
    }

    /** Empty if the process or thread has just ended. */
    private static String read(Path file) {
      try {
        return Files.readString(file, StandardCharsets.ISO_8859_1);
      } catch (IOException e) {
        return "";
      }
    }
  }
}
