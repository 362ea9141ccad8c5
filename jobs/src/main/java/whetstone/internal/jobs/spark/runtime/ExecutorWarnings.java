package whetstone.internal.jobs.spark.runtime;

import com.google.common.base.Splitter;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.RpcEndpoint;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.util.RpcUtils;
import scala.PartialFunction;
import scala.runtime.AbstractPartialFunction;
import scala.runtime.BoxedUnit;
import whetstone.internal.core.Console;

/** Shows a warning once on the driver's console, however many tasks and executors raise it. */
public final class ExecutorWarnings {
  private static final String ENDPOINT = "whetstone-warnings";

  /** What this process has shown, or has sent to the driver. */
  private static final Set<String> RAISED = ConcurrentHashMap.newKeySet();

  private static volatile Console console = new Console(System.err);

  private ExecutorWarnings() {}

  /** May be called on the driver or on an executor. */
  public static void send(String warning) {
    SparkEnv env = SparkEnv.get();
    if (env == null || env.executorId().equals("driver")) {
      show("", warning);
    } else if (RAISED.add(warning)) {
      // It travels as a string, since Spark's network threads may not see the jar's classes.
      RpcUtils.makeDriverRef(ENDPOINT, env.conf(), env.rpcEnv())
          .send(env.blockManager().blockManagerId().host() + "\n" + warning);
    }
  }

  /** Begins a command, which has shown no warning yet. */
  static void showOn(Console commands) {
    console = commands;
    RAISED.clear();
  }

  /** Has the driver receive its executors' warnings until Spark stops. */
  static void listen(SparkEnv driver) {
    driver.rpcEnv().setupEndpoint(ENDPOINT, new Endpoint(driver.rpcEnv()));
  }

  private static void show(String place, String warning) {
    if (RAISED.add(warning)) {
      console.note("Warning" + place + ": " + warning);
    }
  }

  private record Endpoint(RpcEnv rpcEnv) implements RpcEndpoint {
    @Override
    public PartialFunction<Object, BoxedUnit> receive() {
      return new AbstractPartialFunction<>() {
        @Override
        public boolean isDefinedAt(Object message) {
          return message instanceof String;
        }

        @Override
        public BoxedUnit apply(Object message) {
          List<String> parts = Splitter.on('\n').limit(2).splitToList((String) message);
          show(" from an executor on " + parts.get(0), parts.get(1));
          return BoxedUnit.UNIT;
        }
      };
    }
  }
}
