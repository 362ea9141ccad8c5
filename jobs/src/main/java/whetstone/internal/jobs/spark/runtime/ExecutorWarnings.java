package whetstone.internal.jobs.spark.runtime;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import whetstone.internal.core.Console;

/** Shows a warning once on the driver's console, however many tasks and executors raise it. */
public final class ExecutorWarnings {

  /** The warnings that this process has already shown or sent to the driver. */
  private static final Set<String> SEEN = ConcurrentHashMap.newKeySet();

  private static volatile Console console = new Console(System.err);

  private ExecutorWarnings() {}

  /** May be called on the driver or on an executor. */
  public static void send(String warning) {
    if (!DriverRpcPlugin.onExecutor()) {
      show("", warning);
    } else if (SEEN.add(warning)) {
      DriverRpcPlugin.sendWarning(warning);
    }
  }

  /** Starts a command: its warnings, and those of its executors, go to this console. */
  static void showOn(Console commandConsole) {
    console = commandConsole;
    SEEN.clear();
  }

  static void show(String source, String warning) {
    if (SEEN.add(warning)) {
      console.note("Warning" + source + ": " + warning);
    }
  }
}
