import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Map;
import org.apache.spark.TaskContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;

/** Holds an executor's task until the checks have looked at it, and perhaps killed it. */
public final class Gate implements SparkPlugin, ExecutorPlugin {
  private static volatile int port;

  private final ThreadLocal<Long> attempt = new ThreadLocal<>();

  static void pass(String event, long attempt) {
    if (port == 0) {
      return;
    }
    try (Socket checks = new Socket(InetAddress.getLoopbackAddress(), port)) {
      String line = ProcessHandle.current().pid() + " " + event + " " + attempt + "\n";
      checks.getOutputStream().write(line.getBytes(UTF_8));
      checks.getInputStream().readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public DriverPlugin driverPlugin() {
    return null;
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return this;
  }

  @Override
  public void init(PluginContext context, Map<String, String> extra) {
    port = context.conf().getInt("spark.gate.port", 0);
  }

  @Override
  public void onTaskStart() {
    attempt.set(TaskContext.get().taskAttemptId());
  }

  /** The task has done its work, and the driver has not heard so. */
  @Override
  public void onTaskSucceeded() {
    pass("worked", attempt.get());
  }
}
